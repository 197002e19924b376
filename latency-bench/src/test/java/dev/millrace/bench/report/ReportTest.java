package dev.millrace.bench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.job.Slice;
import java.util.Collections;
import java.util.List;
import java.util.stream.DoubleStream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

class ReportTest {
    private static final long FAR_NS = 120;

    @Test
    void medianLatencyIsTheLowerQuartileOfRoundsAndTheTailKeepsEveryRound() {
        Table table = new Table("latency");
        for (long nanos : new long[] {900, 200, 800, 100, 700, 400, 600, 300, 500}) {
            Histogram round = new Histogram(3);
            round.recordValue(nanos);
            table.row("peer").add(round);
        }

        assertThat(table.figure("peer", Measure.P50)).isEqualTo(300);
        assertThat(table.figure("peer", Measure.P99_99)).isEqualTo(900);
        assertThat(table.ratio("peer", "absent", Measure.P50)).isNaN();
    }

    @Test
    void nearAndFarSlicesAreComparedOnlyWithTheirOwnKind() {
        Table table = new Table("one-way");
        table.row("own").add(Collections.nCopies(3, new Slice(50, 55, 100)), FAR_NS);
        table.row("own").add(Collections.nCopies(3, new Slice(50, 55, 100)), FAR_NS);
        table.row("own").add(Collections.nCopies(9, new Slice(230, 225, 300)), FAR_NS);
        table.row("own").add(List.of(new Slice(50, 230, 1), new Slice(6_000, 6_000, 1)), FAR_NS);
        table.row("slow").add(Collections.nCopies(5, new Slice(50, 50, 400)), FAR_NS);
        table.row("quick").add(Collections.nCopies(5, new Slice(50, 50, 200)), FAR_NS);
        table.row("quick").add(Collections.nCopies(4, new Slice(230, 230, 600)), FAR_NS);
        List<String> peers = List.of("slow", "quick", "absent");

        assertThat(Placement.NEAR.ratio("", table, "own", peers).measured()).isEqualTo(0.5);
        assertThat(Placement.FAR.ratio("", table, "own", peers).verdict()).isEqualTo("too few far slices: 9 and 4");
        assertThat(Placement.FAR.ratio("", table, "own", List.of("absent")).verdict())
                .isEqualTo("not run");
        assertThat(table.figure("own", Measure.NEAR_SLICES)).isEqualTo(6);
        assertThat(table.figure("own", Measure.UNSETTLED_SLICES)).isEqualTo(2);
    }

    @Test
    void theReportSaysWhenAPlacementDidNotOccur() {
        Results results = new Results();
        Table table = new Table("one-way");
        List.of("own", "peer")
                .forEach(name -> table.row(name).add(Collections.nCopies(5, new Slice(230, 230, 300)), FAR_NS));
        results.tables().add(table);
        results.targets()
                .add(Placement.NEAR.ratio("p50", table, "own", List.of("peer")).mustReach(1));

        assertThat(Markdown.of(results))
                .contains("| p50, near |  | <= 1x |  | near cores did not occur |", "No slice ran on near cores.")
                .doesNotContain("No slice ran on far cores.");
    }

    @Test
    void verdictsFollowTheDirectionOfEachTarget() {
        assertThat(DoubleStream.of(0.9, 1.2, 1.21, Double.NaN)
                        .mapToObj(value -> Target.lower("", value, "x")
                                .mustReach(1.2)
                                .aimFor(1)
                                .verdict()))
                .containsExactly("met, with the aim", "met", "MISSED", "not run");
        assertThat(Target.higher("", 2.9, "x").mustReach(3).verdict()).isEqualTo("MISSED");
        assertThat(Target.higher("", 3, "x").mustReach(3).verdict()).isEqualTo("met");
        assertThat(Target.higher("", 49, "").aimFor(50).verdict()).isEqualTo("short of the aim");
        assertThat(Target.higher("", 9, "x").mustReach(3).judgedIf(false).verdict())
                .startsWith("not judged");
    }

    @Test
    void markdownHoldsTargetsAndFigures() {
        Results results = new Results();
        Table table = new Table("Append");
        table.row("a").add(Measure.NANOS_EACH, 1234.5);
        table.row("b").add(Measure.STALLS, 0);
        results.tables().add(table);
        results.targets().add(Target.lower("Time", 0.61234, "x").mustReach(0.5));

        assertThat(Markdown.of(results))
                .contains("| Time | 0.612x | <= 0.5x |  | MISSED |", "| a | 1,235 |  |", "| b |  | 0 |");
    }
}
