package dev.millrace.bench.report;

/**
 * A figure and the bounds that it is held to. NaN stands for a figure that was not measured, or an absent bound.
 *
 * @param asSpecified false if the run was smaller than the target asks for, or at another rate
 * @param whyAbsent the verdict if there is no figure
 */
public record Target(
        String what,
        double measured,
        String unit,
        boolean lowerIsBetter,
        double must,
        double aim,
        boolean asSpecified,
        String whyAbsent) {

    public static Target lower(String what, double measured, String unit) {
        return new Target(what, measured, unit, true, Double.NaN, Double.NaN, true, "not run");
    }

    public static Target higher(String what, double measured, String unit) {
        return new Target(what, measured, unit, false, Double.NaN, Double.NaN, true, "not run");
    }

    public Target mustReach(double bound) {
        return new Target(what, measured, unit, lowerIsBetter, bound, aim, asSpecified, whyAbsent);
    }

    public Target aimFor(double bound) {
        return new Target(what, measured, unit, lowerIsBetter, must, bound, asSpecified, whyAbsent);
    }

    public Target judgedIf(boolean condition) {
        return new Target(what, measured, unit, lowerIsBetter, must, aim, asSpecified && condition, whyAbsent);
    }

    public Target ifAbsent(String why) {
        return new Target(what, measured, unit, lowerIsBetter, must, aim, asSpecified, why);
    }

    public String verdict() {
        if (Double.isNaN(measured)) {
            return whyAbsent;
        }
        if (Double.isNaN(must) && Double.isNaN(aim)) {
            return "no target";
        }
        if (!asSpecified) {
            return "not judged: other size or rate";
        }
        if (Double.isNaN(must)) {
            return reaches(aim) ? "aim met" : "short of the aim";
        }
        if (!reaches(must)) {
            return "MISSED";
        }
        return reaches(aim) ? "met, with the aim" : "met";
    }

    private boolean reaches(double bound) {
        return lowerIsBetter ? measured <= bound : measured >= bound;
    }
}
