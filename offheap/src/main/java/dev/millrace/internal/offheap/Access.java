package dev.millrace.internal.offheap;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Set;

/**
 * Who may use the files of a store.
 *
 * @param shared whether the owner's group may too
 * @param uid the store's owner, to whom root gives what it creates; 0 if that is root, or there is no store yet
 */
public record Access(boolean shared, int uid, int gid) {
    public static final Access PRIVATE = new Access(false, 0, 0);

    private static final int PRIVATE_DIRECTORY_MODE = 0x1c0; // rwx------
    private static final int SHARED_DIRECTORY_MODE = 0x5f8; // rwxrws---: new files inherit the group

    /** For the store that has this file. */
    public static Access like(Path file, boolean shared) {
        try {
            Map<String, Object> owner = Files.readAttributes(file, "unix:uid,gid");
            return new Access(shared, (Integer) owner.getOrDefault("uid", 0), (Integer) owner.getOrDefault("gid", 0));
        } catch (IOException notThereYet) {
            return new Access(shared, 0, 0);
        }
    }

    FileChannel createFile(Path file) throws IOException {
        Set<PosixFilePermission> permissions = filePermissions();
        FileAttribute<?> attribute = PosixFilePermissions.asFileAttribute(permissions);
        FileChannel channel = FileChannel.open(
                file, Set.<OpenOption>of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE), attribute);
        try {
            if (shared) {
                // The umask applies at creation, and usually takes the group's write bit.
                Files.setPosixFilePermissions(file, permissions);
            }
            giveToOwner(file);
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** Gives what was made in another way the access that a new file or directory has. */
    void adopt(Path path) throws IOException {
        if (Files.isDirectory(path)) {
            Files.setAttribute(path, "unix:mode", shared ? SHARED_DIRECTORY_MODE : PRIVATE_DIRECTORY_MODE);
        } else {
            Files.setPosixFilePermissions(path, filePermissions());
        }
        giveToOwner(path);
    }

    private Set<PosixFilePermission> filePermissions() {
        return PosixFilePermissions.fromString(shared ? "rw-rw----" : "rw-------");
    }

    void createDirectory(Path directory) throws IOException {
        Files.createDirectory(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        adopt(directory);
    }

    private void giveToOwner(Path created) throws IOException {
        if (uid != 0
                && Files.getAttribute(created, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                        .equals(0)) {
            Files.setAttribute(created, "unix:gid", gid, LinkOption.NOFOLLOW_LINKS);
            Files.setAttribute(created, "unix:uid", uid, LinkOption.NOFOLLOW_LINKS);
        }
    }
}
