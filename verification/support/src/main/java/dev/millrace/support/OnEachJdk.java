package dev.millrace.support;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.Tag;

/**
 * A test whose outcome depends on the JDK. {@code .ci/run} runs it on both, though it is {@link Thorough}, or has
 * {@link Needs} or a larger {@link Effort}, each of which would be met on one only.
 */
@Retention(RetentionPolicy.RUNTIME)
@Tag("each-jdk")
public @interface OnEachJdk {}
