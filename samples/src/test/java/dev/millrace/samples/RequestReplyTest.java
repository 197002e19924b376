package dev.millrace.samples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Stage;
import dev.millrace.StreamStore;
import dev.millrace.samples.RequestReply.Quote;
import dev.millrace.samples.RequestReply.QuoteRequest;
import dev.millrace.support.Await;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RequestReplyTest {
    @Test
    void aLateReplyIsNotTakenForTheNextRequests(@TempDir Path directory) throws Exception {
        try (StreamStore store = StreamStore.open(directory);
                Stage service = store.stream("replies").stage("pricing", store.stream("requests"))) {
            assertThatThrownBy(() -> RequestReply.ask(store, new QuoteRequest("NQZ6", 1), Duration.ofMillis(5)))
                    .isInstanceOf(TimeoutException.class);
            FutureTask<Quote> next =
                    new FutureTask<>(() -> RequestReply.ask(store, new QuoteRequest("ESZ6", 50), Await.DEADLINE));
            new Thread(next).start();
            Await.until("both requests wait", () -> store.stream("requests").length() == 2);

            assertThat(service.poll(RequestReply.Service.PRICE, 64)).isEqualTo(2);

            assertThat(next.get())
                    .isEqualTo(new Quote(store.stream("requests").lastId().toString(), "ESZ6", 50, 6012_50));
        }
    }
}
