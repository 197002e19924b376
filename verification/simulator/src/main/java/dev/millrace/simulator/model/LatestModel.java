package dev.millrace.simulator.model;

import static dev.millrace.simulator.model.Violation.require;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The quotes of a stream that keeps each symbol's latest. Trims change no answer, so it does not know of them. */
public final class LatestModel {
    /** Numbers rise, and are never used again. */
    public record Quote(int number, String symbol, Fact stored, Fact deleted) {}

    private final Timeline timeline;
    private final List<Quote> quotes = new ArrayList<>();

    LatestModel(Timeline timeline) {
        this.timeline = timeline;
    }

    public Quote add(String symbol) {
        Quote quote = new Quote(quotes.size() + 1, symbol, timeline.newFact(), timeline.newFact());
        quotes.add(quote);
        return quote;
    }

    public Quote get(long number) {
        return quotes.get((int) number - 1);
    }

    public List<String> symbols() {
        return quotes.stream().map(Quote::symbol).distinct().toList();
    }

    /** Checks what a call begun at {@code since} gave as a symbol's latest, or null for nothing. */
    public void check(String symbol, @Nullable Quote found, long since) {
        require(
                found == null || (found.symbol.equals(symbol) && !found.deleted.wasCertainBefore(since)),
                "the latest of %s is a quote that is another's, or was deleted",
                symbol);
        for (Quote later : quotes.subList(found == null ? 0 : found.number, quotes.size())) {
            require(
                    !later.symbol.equals(symbol) || !later.stored.wasCertainBefore(since) || later.deleted.isPossible(),
                    "quote %d of %s is lost",
                    later.number,
                    symbol);
        }
    }
}
