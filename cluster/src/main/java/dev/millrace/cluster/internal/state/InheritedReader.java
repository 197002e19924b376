package dev.millrace.cluster.internal.state;

/**
 * A named position of the store that the cluster began from. Every member has a copy, and only one may ever be used.
 *
 * @param next where it stood
 * @param user the first member to move it, or -1
 */
public record InheritedReader(long next, int user) {}
