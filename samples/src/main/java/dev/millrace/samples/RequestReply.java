package dev.millrace.samples;

import dev.millrace.Decimal;
import dev.millrace.Doorbell;
import dev.millrace.MappedStream;
import dev.millrace.Messages;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** Asks a service in another process for quotes. Any number of clients share the two streams, and each request is answered once. */
public final class RequestReply {
    record QuoteRequest(String symbol, int quantity) {}

    /** It names its request by that entry's ID, which no other client's request has. */
    record Quote(
            String request,
            String symbol,
            int quantity,
            @Decimal(2) long price) {}

    private RequestReply() {}

    public static void main(String[] args) throws IOException, TimeoutException {
        try (StreamStore store = StreamStore.open(Path.of(args[0]))) {
            // Both sides then sleep while they wait.
            store.stream("requests").configure(settings -> settings.withWakeSleepers(true));
            store.stream("replies").configure(settings -> settings.withWakeSleepers(true));
            ChildJvm.start(Service.class, args[0]);
            for (int quantity : List.of(1, 50, 200)) {
                Quote quote = ask(store, new QuoteRequest("ESZ6", quantity), Duration.ofMinutes(1));
                System.out.println(quote.quantity() + " " + quote.symbol() + " at " + quote.price() + " cents");
            }
        }
    }

    static Quote ask(StreamStore store, QuoteRequest request, Duration timeout) throws TimeoutException {
        MappedStream replies = store.stream("replies");
        // The reader comes first, so that the reply cannot slip past it.
        try (StreamReader reader = replies.readerAfter(replies.lastId());
                Doorbell bell = store.doorbell(List.of(replies))) {
            String id = store.stream("requests").append(request).toString();
            List<Quote> answer = new ArrayList<>();
            Messages ours = Messages.on(Quote.class, quote -> {
                if (quote.request().equals(id)) {
                    answer.add(quote);
                }
            });
            long startNs = System.nanoTime();
            while (answer.isEmpty()) {
                if (System.nanoTime() - startNs > timeout.toNanos()) {
                    throw new TimeoutException("Request " + id + " has no reply yet. Is the service running?");
                }
                bell.idle(reader.poll(ours, 64));
            }
            return answer.get(0);
        }
    }

    /** A stage, so after a restart it answers what is waiting, and nothing twice. */
    static final class Service {
        static final StageHandler PRICE = (entry, out) -> {
            QuoteRequest request = entry.as(QuoteRequest.class);
            long price = 6012_25 + 25L * (request.quantity() / 50);
            out.append(new Quote(entry.id().toString(), request.symbol(), request.quantity(), price));
        };

        private Service() {}

        public static void main(String[] args) {
            try (StreamStore store = StreamStore.open(Path.of(args[0]));
                    Stage stage = store.stream("replies").stage("pricing", store.stream("requests"));
                    Doorbell bell = store.doorbell(List.of(store.stream("requests")))) {
                while (!Thread.currentThread().isInterrupted()) {
                    bell.idle(stage.poll(PRICE, 64));
                }
            }
        }
    }
}
