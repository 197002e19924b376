package dev.millrace.internal.threads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.support.Await;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class IndependentTest {
    @Test
    void slowJobsGetHelpAndAFailureStopsNoOther() {
        List<Integer> items = IntStream.range(0, 200).boxed().toList();
        Queue<Integer> done = new ConcurrentLinkedQueue<>();
        Set<Thread> threads = ConcurrentHashMap.newKeySet();

        assertThatThrownBy(() -> Independent.sideBySide(items, item -> {
                    threads.add(Thread.currentThread());
                    long startNs = System.nanoTime();
                    Await.until(
                            "it has been slow, and is then helped",
                            () -> item == 0 ? System.nanoTime() - startNs > 20_000_000 : threads.size() > 1);
                    done.add(item);
                    if (item == 100) {
                        throw new IllegalStateException("planted");
                    }
                }))
                .hasMessage("planted");

        assertThat(done).containsExactlyInAnyOrderElementsOf(items);
    }
}
