package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.penstock.autoconfigure.internal.json.ApplicationMapper;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.ParameterizedTypeReference;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

class MapperBeansTest {

    private static final ApplicationContextRunner APP = Idle.APP
            .withConfiguration(AutoConfigurations.of(JacksonAutoConfiguration.class))
            .withPropertyValues("penstock.group-id=shop");
    private static final ApplicationContextRunner WITH_JACKSON_2 = APP.withBean(
            "old",
            com.fasterxml.jackson.databind.ObjectMapper.class,
            () -> new com.fasterxml.jackson.databind.ObjectMapper()
                    .setPropertyNamingStrategy(com.fasterxml.jackson.databind.PropertyNamingStrategies.SNAKE_CASE));

    record Customer(String firstName) {}

    record Order(String id, List<Customer> buyers) {}

    record Unaffected(
            String id,
            @JsonProperty("surname") String lastName,
            @JsonAlias("first_name") String firstName) {}

    static class SnakeCase {
        @Bean
        ObjectMapper mapper() {
            return snakeCase();
        }
    }

    private static ObjectMapper snakeCase() {
        return JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .build();
    }

    private static ListenerDefinition.Builder listener() {
        return ListenerDefinition.withId("json").topics("orders");
    }

    private static void assertStarts(ApplicationContextRunner app, Class<?> payload) {
        app.run(context -> assertThat(context.getBean(ListenerRegistry.class)
                        .create(listener().handler(payload, value -> {}))
                        .id())
                .isEqualTo("json"));
    }

    @Test
    void aMapperDeclaredAsObjectMapperReadsTheValue() {
        List<Customer> seen = new CopyOnWriteArrayList<>();
        try (Running app = new Running()) {
            app.send("{\"first_name\":\"Ada\"}")
                    .start(SnakeCase.class)
                    .registry()
                    .create(ListenerDefinition.withId("json").topics(app.topic).handler(Customer.class, seen::add));
            app.catchUp();
        }
        assertThat(seen).containsExactly(new Customer("Ada"));
    }

    @Test
    void amongSeveralMappersThePrimaryOneCountsOrElseBoots() {
        ApplicationContextRunner one = APP.withBean("a", ObjectMapper.class, ObjectMapper::new);
        one.withBean("b", ObjectMapper.class, MapperBeansTest::snakeCase, bean -> bean.setPrimary(true))
                .run(context -> assertThat(ApplicationMapper.of(context)).isSameAs(context.getBean("b")));
        one.withBean("b", ObjectMapper.class, ObjectMapper::new)
                .run(context -> assertThat(ApplicationMapper.of(context)).isSameAs(context.getBean(JsonMapper.class)));
    }

    static class ForACache {
        @Bean(defaultCandidate = false)
        ObjectMapper cacheMapper() {
            return snakeCase();
        }
    }

    @Test
    void aMapperThatIsNoDefaultCandidateIsLeftAlone() {
        APP.withUserConfiguration(ForACache.class)
                .run(context -> assertThat(ApplicationMapper.of(context)).isNotSameAs(context.getBean("cacheMapper")));
    }

    @Test
    void aJackson2MapperThatWouldReadOtherFieldsIsRefused() {
        WITH_JACKSON_2.run(context -> assertThat(List.of(
                        listener().handler(Customer.class, value -> {}),
                        listener().handler(Order[].class, value -> {}),
                        listener().handler(new ParameterizedTypeReference<Map<String, Order>>() {}, value -> {})))
                .allSatisfy(definition -> assertThatThrownBy(
                                () -> context.getBean(ListenerRegistry.class).create(definition))
                        .isInstanceOf(ListenerConfigurationException.class)
                        .hasMessageContainingAll(
                                "bean 'old'",
                                "Customer.firstName from 'first_name'",
                                "spring.jackson.property-naming-strategy")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"spring.jackson.property-naming-strategy=SNAKE_CASE", "penstock.ignore-spring-kafka-beans=old"})
    void theSameNamingOrAWaiverLetsItStart(String setting) {
        assertStarts(WITH_JACKSON_2.withPropertyValues(setting), Order.class);
    }

    @ParameterizedTest
    @ValueSource(classes = {String.class, Map.class, Unaffected.class})
    void aPayloadThatBothReadAlikeIsNotRefused(Class<?> payload) {
        assertStarts(WITH_JACKSON_2, payload);
    }
}
