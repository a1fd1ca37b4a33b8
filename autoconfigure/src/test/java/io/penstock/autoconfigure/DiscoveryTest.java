package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;
import static org.mockito.Mockito.mock;

import io.penstock.annotation.ConsumerListener;
import io.penstock.autoconfigure.elsewhere.ForeignBase;
import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerRegistry;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.CustomScopeConfigurer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.samples.shop.SampleOrders;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.context.annotation.RequestScope;

/** However a bean comes to be, its listener methods are served, or start-up says why not. */
@ExtendWith(OutputCaptureExtension.class)
class DiscoveryTest {

    private static final ApplicationContextRunner APP = Idle.APP.withPropertyValues("penstock.group-id=shop");
    private static final String UNSERVED = "get no records";

    public interface Sink {
        void on(String value);
    }

    static class Inbox {
        final List<String> values = new CopyOnWriteArrayList<>();
    }

    static class Storing implements Sink {
        private final Inbox inbox;

        Storing(Inbox inbox) {
            this.inbox = inbox;
        }

        @Override
        @ConsumerListener(topics = "${topic}")
        public void on(String value) {
            inbox.values.add(value);
        }
    }

    static class ByInterface {
        @Bean
        Sink sink(Inbox inbox) {
            return new Storing(inbox);
        }

        @Bean
        Callable<String> unrelated() {
            throw new AssertionError("A bean that cannot be a listener must stay lazy");
        }
    }

    record Factory(Inbox inbox) implements FactoryBean<Sink> {
        @Override
        public Sink getObject() {
            return new Storing(inbox);
        }

        @Override
        public Class<?> getObjectType() {
            return Sink.class;
        }
    }

    record ListeningFactory(Inbox inbox) implements FactoryBean<String> {
        @ConsumerListener(topics = "${topic}")
        void on(String value) {
            inbox.values.add(value);
        }

        @Override
        public String getObject() {
            return "product";
        }

        @Override
        public Class<?> getObjectType() {
            return String.class;
        }
    }

    static class TwoNames {
        @Bean
        Storing first(Inbox inbox) {
            return new Storing(inbox);
        }

        @Bean
        Sink second(Storing first) {
            return first;
        }
    }

    static class Refreshable {
        @Bean
        static CustomScopeConfigurer scopes() {
            CustomScopeConfigurer scopes = new CustomScopeConfigurer();
            scopes.addScope("thread", new SimpleThreadScope());
            return scopes;
        }

        @Bean
        @Scope(value = "thread", proxyMode = ScopedProxyMode.INTERFACES)
        Sink sink(Inbox inbox) {
            return new Storing(inbox);
        }
    }

    static class Unlisted {
        @ConsumerListener(topics = "t")
        void notInTheInterface(String value) {}
    }

    static class Wrapping implements BeanPostProcessor {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            return bean instanceof Storing || bean instanceof Unlisted
                    ? Proxy.newProxyInstance(
                            Sink.class.getClassLoader(),
                            new Class<?>[] {Sink.class},
                            (proxy, method, arguments) -> method.invoke(bean, arguments))
                    : bean;
        }
    }

    static Stream<Arguments> beans() {
        return Stream.of(
                argumentSet("a lazy @Bean method that returns an interface", true, List.of(ByInterface.class)),
                argumentSet("a FactoryBean's product", false, List.of(Factory.class)),
                argumentSet("a lazy FactoryBean's product", true, List.of(Factory.class)),
                argumentSet("a FactoryBean itself", true, List.of(ListeningFactory.class)),
                argumentSet("one object under two names", false, List.of(TwoNames.class)),
                argumentSet("a scoped proxy", false, List.of(Refreshable.class)),
                argumentSet("a wrapper that is not Spring's", false, List.of(Wrapping.class, Storing.class)));
    }

    @ParameterizedTest
    @MethodSource("beans")
    void consumesOnce(boolean lazy, List<Class<?>> beans, CapturedOutput output) {
        try (Running app = new Running()) {
            app.with("spring.main.lazy-initialization", lazy)
                    .send("a")
                    .start(Stream.concat(Stream.of(Inbox.class), beans.stream()).toArray(Class[]::new))
                    .catchUp();

            assertThat(app.registry().containers()).hasSize(1);
            assertThat(app.bean(Inbox.class).values).containsExactly("a");
            assertThat(output).doesNotContain(UNSERVED, "Cannot tell");
        }
    }

    private static List<String> ids(ApplicationContext context) {
        return context.getBean(ListenerRegistry.class).containers().stream()
                .map(ListenerContainer::id)
                .toList();
    }

    @Test
    void aPackageBelowSpringsOwnIsSearchedToo() {
        APP.withBean(SampleOrders.class).run(context -> assertThat(ids(context)).containsExactly("sample"));
    }

    @Test
    void aMockBehindAProxyGetsNoConsumer(CapturedOutput output) {
        APP.withBean("orders", Object.class, () -> new ProxyFactory(mock(Idle.Orders.class)).getProxy())
                .run(context -> assertThat(ids(context)).isEmpty());
        assertThat(output).contains("'orders' is a mock");
    }

    static class Inheriting extends ForeignBase {}

    @Test
    void aPackagePrivateMethodFromAnotherPackageIsRefusedOnlyBehindAProxy() {
        APP.withBean(Inheriting.class).run(context -> assertThat(ids(context)).containsExactly("inherited"));
        assertRefusal(APP.withBean(Object.class, () -> new ProxyFactory(new Inheriting()).getProxy()))
                .contains("ForeignBase.on(String)", "package-private in another package", "protected or public");
    }

    static class Final implements Sink {
        @Override
        @ConsumerListener(topics = "t")
        public final void on(String value) {}
    }

    @Test
    void aFinalMethodIsRefusedBehindAnInnerSubclassProxyToo() {
        ProxyFactory inner = new ProxyFactory(new Final());
        inner.setProxyTargetClass(true);
        assertRefusal(APP.withBean(Object.class, () -> new ProxyFactory(inner.getProxy()).getProxy()))
                .contains("private or final");
    }

    static class PrivateTransaction {
        @Transactional
        @ConsumerListener(topics = "t")
        @SuppressWarnings("unused")
        private void on(String value) {}
    }

    @Retention(RetentionPolicy.RUNTIME)
    @ConsumerListener(topics = "refunds")
    @interface Refunds {}

    static class Twice {
        @Refunds
        @ConsumerListener(topics = "orders")
        void on(String value) {}
    }

    static class PerRequest {
        @Bean
        @RequestScope
        Idle.Orders orders() {
            return new Idle.Orders();
        }
    }

    static class HiddenPrototype {
        @Bean
        @Scope("prototype")
        Sink sink() {
            return new Storing(new Inbox());
        }
    }

    static Stream<Arguments> refusals() {
        return Stream.of(
                Arguments.of(List.of(PrivateTransaction.class), "private, so its @Transactional has no effect"),
                Arguments.of(List.of(Twice.class), "@ConsumerListener 2 times"),
                Arguments.of(List.of(PerRequest.class), "only while a web client is served"),
                Arguments.of(List.of(HiddenPrototype.class), "'sink', is not a singleton"),
                Arguments.of(List.of(Wrapping.class, Unlisted.class), "wrapped by interfaces"));
    }

    @ParameterizedTest
    @MethodSource("refusals")
    void refusesWhatCannotBeServed(List<Class<?>> beans, String message) {
        assertRefusal(APP.withUserConfiguration(beans.toArray(Class[]::new))).contains(message);
    }

    @Refunds
    static class AnnotatedClass {}

    @Test
    void refusesAMetaAnnotationOnAClass() {
        APP.withBean(AnnotatedClass.class)
                .run(context -> assertThat(context).getFailure().rootCause().hasMessageContaining("on a method"));
    }

    static class Overriding extends Idle.Orders {
        @Override
        @Refunds
        void on(String refund) {}
    }

    @Test
    void anOverridingMethodsAnnotationTakesThePlaceOfTheInheritedOne() {
        APP.withBean("refunds", Overriding.class)
                .run(context -> assertThat(ids(context)).containsExactly("refunds-on"));
    }

    @Test
    void aBeanThatAppearsAfterStartUpIsNamed(CapturedOutput output) {
        APP.run(context -> {
            AnnotationConfigApplicationContext source =
                    context.getSourceApplicationContext(AnnotationConfigApplicationContext.class);
            source.registerBean("late", Idle.Orders.class);
            source.getBean("late");
        });
        assertThat(output).contains("methods of 'late'", UNSERVED);
    }

    @Test
    void aBeanOfAParentContextIsNamed(CapturedOutput output) {
        new ApplicationContextRunner()
                .withBean("inParent", Idle.Orders.class)
                .run(parent -> APP.withParent(parent)
                        .run(context -> assertThat(ids(context)).isEmpty()));
        assertThat(output).contains("methods of 'inParent'", "parent context");
    }

    static class InheritsFromALibrary extends ForeignBase implements Runnable {
        @Override
        public void run() {}
    }

    static class LazyHeir {
        @Bean
        @Lazy
        Runnable heir() {
            return new InheritsFromALibrary();
        }
    }

    static class LazyFromALibrary {
        @Bean
        @Lazy
        AutoCloseable fromALibrary() {
            return new SampleOrders();
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {LazyHeir.class, LazyFromALibrary.class})
    void aLazyBeanWhoseListenerIsDeclaredInAnotherPackageIsFound(Class<?> beans) {
        APP.withUserConfiguration(beans).run(context -> assertThat(ids(context)).hasSize(1));
    }

    @Test
    void soIsALazyBeanFromASupplier() {
        APP.withPropertyValues("topic=t")
                .withBean("sink", Sink.class, () -> new Storing(new Inbox()), bean -> bean.setLazyInit(true))
                .run(context -> assertThat(ids(context)).containsExactly("sink-on"));
    }
}
