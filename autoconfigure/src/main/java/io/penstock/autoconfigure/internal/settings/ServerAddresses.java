package io.penstock.autoconfigure.internal.settings;

import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.kafka.common.utils.Utils;

/** What can be told from a bootstrap server's {@code host:port} without asking DNS. */
final class ServerAddresses {

    private static final Pattern LOOPBACK = Pattern.compile("(?i)localhost\\.?|127(\\.\\d+){3}|[0:]+:0*1");

    private ServerAddresses() {}

    static boolean isLoopback(String server) {
        return LOOPBACK.matcher(Utils.getHost(server)).matches();
    }

    /** Equal for the spellings of one address. */
    static String uniform(String server) {
        String host = isLoopback(server) ? "localhost" : Utils.getHost(server).toLowerCase(Locale.ROOT);
        return host + ":" + Utils.getPort(server);
    }
}
