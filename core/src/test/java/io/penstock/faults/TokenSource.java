package io.penstock.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.testkit.SecuredKafka;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;

/** An application's own login handler. It makes unsigned tokens with the scope and lifetime in its JAAS options. */
public final class TokenSource implements AuthenticateCallbackHandler {
    static final List<Token> ISSUED = new CopyOnWriteArrayList<>();

    static volatile boolean down;

    private Map<String, ?> options;

    record Token(String value, Set<String> scope, long lifetimeMs, String principalName, Long startTimeMs)
            implements OAuthBearerToken {}

    static Map<String, String> settings(String scope, Duration lifetime) {
        return Map.of(
                "sasl.login.callback.handler.class", TokenSource.class.getName(),
                "sasl.jaas.config",
                        "%s required scope=\"%s\" lifetime=\"%s\";"
                                .formatted(OAuthBearerLoginModule.class.getName(), scope, lifetime),
                "sasl.login.refresh.window.factor", "0.5",
                "sasl.login.refresh.min.period.seconds", "0",
                "sasl.login.refresh.buffer.seconds", "0");
    }

    @Override
    public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {
        options = entries.get(0).getOptions();
    }

    @Override
    public void handle(Callback[] callbacks) throws IOException, UnsupportedCallbackException {
        if (down) {
            throw new IOException("The identity provider does not answer");
        }
        for (Callback callback : callbacks) {
            if (!(callback instanceof OAuthBearerTokenCallback request)) {
                throw new UnsupportedCallbackException(callback);
            }
            request.token(issue());
        }
    }

    @Override
    public void close() {}

    private Token issue() {
        Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        Instant expiry = now.plus(Duration.parse((String) options.get("lifetime")));
        String scope = (String) options.get("scope");
        String claims = "{\"sub\":\"%s\",\"scope\":\"%s\",\"iat\":%d,\"exp\":%d}"
                .formatted(SecuredKafka.USER, scope, now.getEpochSecond(), expiry.getEpochSecond());
        String value = encode("{\"alg\":\"none\"}") + "." + encode(claims) + ".";
        Token token = new Token(value, Set.of(scope), expiry.toEpochMilli(), SecuredKafka.USER, now.toEpochMilli());
        ISSUED.add(token);
        return token;
    }

    private static String encode(String json) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(json.getBytes(UTF_8));
    }
}
