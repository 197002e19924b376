package dev.millrace.gateway.internal.request;

import dev.millrace.Name;
import java.util.Set;
import java.util.stream.Collectors;

/** A command, and the words that named it. */
public record Request(Command command, Args args) {
    public Set<Name> keys() {
        return command.keyIndexes(args).mapToObj(args::name).collect(Collectors.toSet());
    }
}
