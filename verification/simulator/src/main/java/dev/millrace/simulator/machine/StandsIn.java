package dev.millrace.simulator.machine;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** The engine calls this method in place of the one of the same name in {@code value}. A receiver comes first. */
@Retention(RetentionPolicy.RUNTIME)
public @interface StandsIn {
    Class<?> value();
}
