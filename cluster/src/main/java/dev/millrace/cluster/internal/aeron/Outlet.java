package dev.millrace.cluster.internal.aeron;

import io.aeron.ChannelUri;
import io.aeron.CommonContext;
import io.aeron.driver.DriverConductorProxy;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.media.SendChannelEndpoint;
import io.aeron.driver.media.UdpChannel;
import io.aeron.protocol.SetupFlyweight;
import io.aeron.protocol.StatusMessageFlyweight;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.ArrayUtil;
import org.agrona.concurrent.NanoClock;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.status.AtomicCounter;

/**
 * A socket that the driver sends from. The log goes to all followers from one, and Aeron's own would send a datagram again until it had
 * gone to every one. Here a datagram that cannot be sent is lost, like any other. For the driver's thread.
 */
final class Outlet extends SendChannelEndpoint {
    private static final long SILENT_NS = TimeUnit.SECONDS.toNanos(1);
    // What is sent to a machine that has vanished waits in the kernel, and would fill the socket's buffer for all.
    private static final long PROBE_INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(200);
    // A follower that misses the start of a new leader's log needs over a second to catch up, so the log waits a little
    // for all.
    private static final long JOINING_NS = TimeUnit.MILLISECONDS.toNanos(250);

    private static final class Follower {
        final String endpoint;
        InetSocketAddress address;
        long silentFromNs;
        long probeAtNs;
        long awaitedUntilNs;

        Follower(String endpoint, InetSocketAddress address, long nowNs) {
            this.endpoint = endpoint;
            this.address = address;
            this.silentFromNs = nowNs;
            this.probeAtNs = nowNs;
            this.awaitedUntilNs = nowNs + JOINING_NS;
        }
    }

    private final NanoClock clock;
    private Follower[] followers = {};

    Outlet(UdpChannel channel, AtomicCounter status, MediaDriver.Context driver) {
        super(channel, status, driver);
        this.clock = driver.senderCachedNanoClock();
    }

    @Override
    public void addDestination(ChannelUri channel, InetSocketAddress address, long registration) {
        super.addDestination(channel, address, registration);
        followers = ArrayUtil.add(
                followers, new Follower(channel.get(CommonContext.ENDPOINT_PARAM_NAME), address, clock.nanoTime()));
    }

    @Override
    public void resolutionChange(String endpoint, InetSocketAddress address) {
        super.resolutionChange(endpoint, address);
        for (Follower follower : followers) {
            follower.address = follower.endpoint.equals(endpoint) ? address : follower.address;
        }
    }

    @Override
    public void onStatusMessage(
            StatusMessageFlyweight message,
            UnsafeBuffer buffer,
            int length,
            InetSocketAddress source,
            DriverConductorProxy conductor) {
        for (Follower follower : followers) {
            if (follower.address.equals(source)) {
                follower.silentFromNs = clock.nanoTime() + SILENT_NS;
                if ((message.flags() & StatusMessageFlyweight.SEND_SETUP_FLAG) == 0) {
                    follower.awaitedUntilNs = clock.nanoTime();
                }
            }
        }
        super.onStatusMessage(message, buffer, length, source, conductor);
    }

    @Override
    public int send(ByteBuffer datagram) {
        if (followers.length == 0) {
            return super.send(datagram);
        }
        int start = datagram.position();
        int length = datagram.remaining();
        long nowNs = clock.nanoTime();
        // Heartbeats and set-ups are few, and are how a follower joins.
        boolean isData = length > SetupFlyweight.HEADER_LENGTH;
        for (Follower follower : followers) {
            if (isData && nowNs - follower.awaitedUntilNs < 0) {
                return 0;
            }
        }
        boolean isSent = true;
        for (Follower follower : followers) {
            if (!isData || nowNs - follower.silentFromNs < 0 || nowNs - follower.probeAtNs >= 0) {
                follower.probeAtNs = nowNs + PROBE_INTERVAL_NS;
                try {
                    isSent &= follower.address.isUnresolved()
                            || sendDatagramChannel.send(datagram.position(start), follower.address) > 0;
                } catch (IOException noRouteOrForbidden) {
                    follower.silentFromNs = nowNs;
                }
            }
        }
        // The socket's buffer is full, which passes.
        return isSent ? length : 0;
    }
}
