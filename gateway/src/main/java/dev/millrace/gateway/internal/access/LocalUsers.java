package dev.millrace.gateway.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Tells whether the user at the other end of a connection could open the store's files. It waits for the system, so keep it off the event loop. */
public final class LocalUsers {
    public interface Peer {
        UserPrincipal user() throws IOException;
    }

    private static final int SEARCH = 1;
    private static final int READ_AND_WRITE = 6;
    private static final int LOOKUP_SECONDS = 5;

    private final Path header;
    private final TcpOwners sockets = new TcpOwners();

    public LocalUsers(Path store) {
        header = store.resolve("store");
    }

    /** Call this once the connection has been accepted. */
    public Peer peerOf(InetSocketAddress remote, InetSocketAddress local) {
        long acceptedAtNs = System.nanoTime();
        return () -> userOf(sockets.uidOf(remote, local, acceptedAtNs));
    }

    /** Why it is kept out, or null if it is not. */
    public synchronized @Nullable String objectionTo(Peer peer) {
        try {
            UserPrincipal user = peer.user();
            return couldOpen(user)
                    ? null
                    : "The user '%s' may not open the store's files, and so needs a password. Run the client as their owner or in their group, or give the gateway a password."
                            .formatted(user.getName());
        } catch (IOException | RuntimeException e) {
            return "Cannot tell whether this client's user may open the store (%s). Use a Unix socket, or give the gateway a password."
                    .formatted(e.getMessage());
        }
    }

    private boolean couldOpen(UserPrincipal user) throws IOException {
        if (user.equals(userOf("0"))
                || user.equals(Files.getOwner(header))
                || user.equals(Files.getOwner(Path.of("/proc/self")))) {
            return true;
        }
        Path file = header.toRealPath();
        if (((int) Files.getAttribute(file, "unix:mode") & 0022) == 0) {
            return false;
        }
        List<String> groups = groupsOf(user);
        boolean allowed = allows(file, READ_AND_WRITE, user, groups);
        for (Path directory = file.getParent(); directory != null; directory = directory.getParent()) {
            allowed &= allows(directory, SEARCH, user, groups);
        }
        return allowed;
    }

    private static boolean allows(Path path, int wanted, UserPrincipal user, List<String> groups) throws IOException {
        int shift = user.equals(Files.getOwner(path))
                ? 6
                : groups.contains(Integer.toUnsignedString((int) Files.getAttribute(path, "unix:gid"))) ? 3 : 0;
        return (((int) Files.getAttribute(path, "unix:mode") >> shift) & wanted) == wanted;
    }

    /** The JDK has no call for this, and /etc/group leaves out a directory service's groups. */
    private static List<String> groupsOf(UserPrincipal user) throws IOException {
        Process id = new ProcessBuilder("id", "-G", "--", user.getName()).start();
        try {
            id.onExit().orTimeout(LOOKUP_SECONDS, TimeUnit.SECONDS).join();
            if (id.exitValue() != 0) {
                throw new IOException("'id' knows no groups of the user " + user.getName());
            }
            return List.of(new String(id.getInputStream().readAllBytes(), UTF_8).split("\\s+"));
        } finally {
            id.destroyForcibly();
        }
    }

    private static UserPrincipal userOf(String uid) throws IOException {
        return FileSystems.getDefault().getUserPrincipalLookupService().lookupPrincipalByName(uid);
    }
}
