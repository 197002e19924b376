package dev.millrace.samples;

import dev.millrace.Decimal;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.gateway.Gateway;
import dev.millrace.gateway.GatewayOptions;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.params.XReadGroupParams;
import redis.clients.jedis.resps.StreamEntry;

/** An embedded writer appends fills, and an ordinary Redis client consumes them through the gateway. */
public final class RedisClientFeed {
    record Fill(long order, @Decimal(2) long price) {}

    private static final int FILLS = 3;

    private RedisClientFeed() {}

    public static void main(String[] args) {
        try (StreamStore store = StreamStore.open(Path.of(args[0]));
                StreamWriter writer = store.stream("fills").writer();
                Gateway gateway = Gateway.start(store, GatewayOptions.defaults().withPort(0))) {
            CompletableFuture<Void> backOffice = CompletableFuture.runAsync(() -> consume(gateway.address()));
            for (int order = 1; order <= FILLS; order++) {
                writer.append(new Fill(order, 6012_00 + 25L * order));
            }
            backOffice.join();
            System.out.println("Pending, as Java sees it: "
                    + store.stream("fills").group("back-office").info().pending());
        }
    }

    /** Nothing here knows of Millrace. It could be Python, Go or redis-cli. */
    private static void consume(InetSocketAddress address) {
        try (Jedis redis = new Jedis(address.getHostString(), address.getPort())) {
            redis.xgroupCreate("fills", "back-office", new StreamEntryID(0, 0), false);
            XReadGroupParams waitForOne =
                    XReadGroupParams.xReadGroupParams().count(1).block(0);
            Map<String, StreamEntryID> newFills = Map.of("fills", StreamEntryID.XREADGROUP_UNDELIVERED_ENTRY);
            for (int i = 0; i < FILLS; i++) {
                StreamEntry fill = redis.xreadGroup("back-office", "clerk", waitForOne, newFills)
                        .get(0)
                        .getValue()
                        .get(0);
                System.out.println("Order " + fill.getFields().get("order") + " filled at "
                        + fill.getFields().get("price"));
                redis.xack("fills", "back-office", fill.getID());
            }
        }
    }
}
