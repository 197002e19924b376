package dev.millrace.support;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** A test that is too slow for every {@code mvn verify}. {@code .ci/run} runs it. */
@Tag("thorough")
@Retention(RetentionPolicy.RUNTIME)
@EnabledIfEnvironmentVariable(named = "CI", matches = "true", disabledReason = "It is slow, and runs with CI=true.")
public @interface Thorough {}
