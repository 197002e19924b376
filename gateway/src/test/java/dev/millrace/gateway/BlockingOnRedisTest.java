package dev.millrace.gateway;

import dev.millrace.support.RealRedis;
import java.io.IOException;
import org.junit.jupiter.api.BeforeAll;

class BlockingOnRedisTest extends BlockingContract {
    @BeforeAll
    static void requireRedis() {
        RealRedis.require("redis-server");
    }

    @Override
    void chooseServer() throws IOException {
        port = closing(new RealRedis(directory)).port();
    }
}
