package io.penstock.autoconfigure.internal.binding;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import io.penstock.container.ListenerConfigurationException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.ResolvableType;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

class Jackson2AnnotationsTest {

    @JsonNaming(SnakeCaseStrategy.class)
    record Customer(String firstName) {}

    record Nested(Nested parent, Map<String, List<Customer[]>> customers) {}

    record OnAComponent(@JsonDeserialize(as = Long.class) Number count) {}

    sealed interface Event {}

    record Joined(Customer who) implements Event {}

    @JsonNaming(SnakeCaseStrategy.class)
    static class Base {}

    static class Heir extends Base {}

    @JsonNaming(SnakeCaseStrategy.class)
    @tools.jackson.databind.annotation.JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
    record ForBoth(String firstName) {}

    static class Harmless<T extends Comparable<T>> {
        @JsonSerialize(as = Object.class)
        public T id;

        @JsonIgnore
        public Customer cached;
    }

    private static void bind(Class<?> type, JsonMapper mapper) {
        try (GenericApplicationContext context = new GenericApplicationContext()) {
            context.registerBean(JsonMapper.class, () -> mapper);
            context.refresh();
            JsonReader.create(context, RecordPart.VALUE, ResolvableType.forClass(type));
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Customer.class, Nested.class, OnAComponent.class, Event.class, Heir.class})
    void anAnnotationThatJackson3WouldIgnoreStopsStartUp(Class<?> type) {
        assertThatThrownBy(() -> bind(type, new JsonMapper()))
                .isInstanceOf(ListenerConfigurationException.class)
                .hasMessageContainingAll("Jackson 2's @Json", "Import tools.jackson.databind.annotation.Json");
    }

    @ParameterizedTest
    @ValueSource(classes = {ForBoth.class, Harmless.class})
    void oneThatChangesNothingDoesNot(Class<?> type) {
        assertThatCode(() -> bind(type, new JsonMapper())).doesNotThrowAnyException();
    }

    @Test
    void theMapperMayMakeUpForIt() {
        Stream.of(
                        JsonMapper.builder().propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE),
                        JsonMapper.builder().addMixIn(Customer.class, ForBoth.class))
                .forEach(mapper -> assertThatCode(() -> bind(Customer.class, mapper.build()))
                        .doesNotThrowAnyException());
    }
}
