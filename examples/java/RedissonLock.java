// Adds one to a counter under Redisson's lock, whose lease a watchdog thread renews.
import org.redisson.Redisson;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

void main() {
    var config = new Config().setCodec(StringCodec.INSTANCE);
    config.useSingleServer().setAddress(System.getenv("REDIS_URL")).setConnectionMinimumIdleSize(1).setConnectionPoolSize(2)
        // txlab holds a reply while the other copies start up, which must not count as a timeout.
        .setTimeout(120_000).setConnectTimeout(120_000).setPingConnectionInterval(0);
    var client = Redisson.create(config);
    var lock = client.getLock("lock");
    if (lock.tryLock()) {
        var counter = client.<String>getBucket("counter");
        counter.set(String.valueOf(Integer.parseInt(Objects.requireNonNullElse(counter.get(), "0")) + 1));
        lock.unlock();
        IO.println(true);
    } else {
        IO.println(false);
    }
    System.exit(0);
}
