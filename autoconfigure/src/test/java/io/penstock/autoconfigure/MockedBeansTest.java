package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;

import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerRegistry;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;

@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = {"penstock.listeners.mocked.dispatch=poll-then-thread-pool", "penstock.workers=2"})
@DirtiesContext
class MockedBeansTest {

    private static final Running TOPIC = new Running();
    private static final List<String> REALLY_HANDLED = new CopyOnWriteArrayList<>();

    @Configuration(proxyBeanMethods = false)
    @Import({Running.Base.class, Mocked.class, Spied.class})
    static class Application {
        @Bean
        @SuppressWarnings("unchecked")
        Consumer<String> proxied() {
            return (Consumer<String>) new ProxyFactory(new BehindAnInterface()).getProxy();
        }
    }

    static class Mocked {
        @ConsumerListener(id = "mocked", topics = "${topic}", groupId = "${topic}-mocked")
        void on(String value) {}
    }

    static class Spied {
        @ConsumerListener(id = "spied", topics = "${topic}", groupId = "${topic}-spied")
        void on(String value) {
            REALLY_HANDLED.add("spied " + value);
        }
    }

    static class BehindAnInterface implements Consumer<String> {
        @Override
        @ConsumerListener(id = "proxied", topics = "${topic}", groupId = "${topic}-proxied")
        public void accept(String value) {
            REALLY_HANDLED.add("proxied " + value);
        }
    }

    @MockitoBean
    Mocked mocked;

    @MockitoSpyBean
    Spied spied;

    @MockitoSpyBean(name = "proxied")
    Consumer<String> proxied;

    @DynamicPropertySource
    static void broker(DynamicPropertyRegistry properties) {
        properties.add("topic", () -> TOPIC.topic);
        // A listener's own servers win over an embedded broker that another test has left in a system property.
        List.of("spied", "proxied")
                .forEach(id -> properties.add(
                        "penstock.listeners." + id + ".bootstrap-servers", TOPIC.kafka::bootstrapServers));
    }

    @Test
    void aMockGetsNoConsumerAndASpyStillConsumes(@Autowired ListenerRegistry listeners) {
        TOPIC.send("a");
        listeners.awaitCaughtUp(Running.PATIENCE);

        assertThat(listeners.containers())
                .extracting(ListenerContainer::id)
                .containsExactlyInAnyOrder("spied", "proxied");
        assertThat(REALLY_HANDLED).containsExactlyInAnyOrder("spied a", "proxied a");
        verify(spied).on("a");
        verify(proxied).accept("a");
        verifyNoInteractions(mocked);
    }
}
