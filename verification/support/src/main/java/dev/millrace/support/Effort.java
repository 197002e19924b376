package dev.millrace.support;

/** How much work a test does, such as its number of kills or races. */
public final class Effort {
    static final boolean IN_CI = "true".equals(System.getenv("CI"));

    private Effort() {}

    /** Chooses between the sizes for {@code mvn verify}, for {@code CI=true} and for {@code -Dmillrace.long=true}. */
    public static int of(int quick, int inCi, int longRun) {
        if (Boolean.getBoolean("millrace.long")) {
            return longRun;
        }
        return IN_CI ? inCi : quick;
    }
}
