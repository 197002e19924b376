package dev.millrace.support;

import java.io.IOException;
import java.util.concurrent.Semaphore;

/** What a {@link ChildJvm} does on its own side. */
public final class Child {
    private static final Semaphore GO = new Semaphore(0);

    private Child() {}

    /** From now on the parent's death ends this process. */
    public static void followParent() {
        Thread listener = new Thread(Child::listen, "parent-input");
        listener.setDaemon(true);
        listener.start();
    }

    private static void listen() {
        try {
            while (System.in.read() >= 0) {
                GO.release();
            }
            fail(new IllegalStateException("The parent has gone."));
        } catch (IOException e) {
            fail(e);
        }
    }

    /** Ends this process, and tells the parent why. */
    public static void fail(Throwable failure) {
        failure.printStackTrace(System.out);
        Runtime.getRuntime().halt(1);
    }

    public static void say(String line) {
        System.out.println(line);
    }

    /** Says {@code line}, and waits for {@link ChildJvm#go} or to be killed. */
    public static void awaitGo(String line) {
        say(line);
        GO.acquireUninterruptibly();
    }

    /** Has this process killed with SIGKILL, before the caller can do anything more. */
    public static void die() {
        Jvm.signal("KILL", ProcessHandle.current().pid());
        GO.acquireUninterruptibly();
    }
}
