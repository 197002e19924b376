package dev.millrace.gateway.internal.dispatch;

import java.util.concurrent.Executor;

/**
 * How to get slow work off the dispatcher's thread and back.
 *
 * @param pool threads that may wait
 * @param home the dispatcher's thread
 */
public record Workers(Executor pool, Executor home) {}
