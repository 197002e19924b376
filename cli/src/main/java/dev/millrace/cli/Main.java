package dev.millrace.cli;

import dev.millrace.cli.internal.Dispatcher;
import dev.millrace.cli.internal.shell.ArgumentBytes;
import dev.millrace.cli.internal.shell.Console;

/** The {@code millrace} command. */
public final class Main {
    private Main() {}

    /** Runs one command and exits with its code. */
    public static void main(String[] args) {
        // Or JNA would run ldconfig, to list places for libraries that no command loads.
        System.getProperties().putIfAbsent("jna.platform.library.path", "");
        System.exit(Dispatcher.run(Console.system(), ArgumentBytes.recover(args)));
    }
}
