package io.penstock.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.RecordFilter;
import io.penstock.listener.RecordInterceptor;
import jakarta.validation.Constraint;
import jakarta.validation.ConstraintValidator;
import jakarta.validation.ConstraintValidatorContext;
import jakarta.validation.Payload;
import jakarta.validation.Valid;
import java.io.EOFException;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.Deserializer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.validation.autoconfigure.ValidationAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;

/** Whatever the code that runs inside binding throws, its record is retried and nothing else is harmed. */
class ThrowingHooksTest {

    private static final List<String> HOOKS = List.of("deserializer", "filter", "before", "validator", "after");

    private static final Map<String, Supplier<Throwable>> THROWN =
            Map.of("checked", IOException::new, "error", AssertionError::new, "mute", MuteException::new);

    private static final Set<String> HAS_THROWN = ConcurrentHashMap.newKeySet();

    static class MuteException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        @Override
        public String getMessage() {
            throw new UnsupportedOperationException();
        }
    }

    /** A record's text names the hook that is to fail on it once, and what that throws. */
    private static void failOnce(String hook, String text) {
        if (text.startsWith(hook) && HAS_THROWN.add(text)) {
            throwUndeclared(THROWN.get(text.split(" ", -1)[1]).get());
        }
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void throwUndeclared(Throwable error) throws T {
        throw (T) error;
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Constraint(validatedBy = Checker.class)
    @interface Checked {
        String message() default "";

        Class<?>[] groups() default {};

        Class<? extends Payload>[] payload() default {};
    }

    public static class Checker implements ConstraintValidator<Checked, Note> {
        @Override
        public boolean isValid(Note note, ConstraintValidatorContext context) {
            failOnce("validator", note.text());
            return true;
        }
    }

    @Checked
    record Note(String text) {}

    public static class Notes implements Deserializer<Note> {
        @Override
        public Note deserialize(String topic, byte[] data) {
            if (data.length == 0) {
                throwUndeclared(new EOFException());
            }
            Note note = new Note(new String(data, UTF_8));
            failOnce("deserializer", note.text());
            return note;
        }

        @Override
        public void close() {
            throw new MuteException();
        }
    }

    static class Hooks {
        final Set<String> handled = ConcurrentHashMap.newKeySet();
        final AtomicInteger entered = new AtomicInteger();

        private static String text(ConsumerRecord<?, ?> record) {
            return ((Note) record.value()).text();
        }

        @Bean
        RecordFilter filter() {
            return (listenerId, record) -> {
                failOnce("filter", text(record));
                return true;
            };
        }

        @Bean
        @Order(1)
        RecordInterceptor outer() {
            return new RecordInterceptor() {
                @Override
                public void before(String listenerId, ConsumerRecord<?, ?> record) {
                    entered.incrementAndGet();
                }

                @Override
                public void after(String listenerId, ConsumerRecord<?, ?> record, Throwable error) {
                    entered.decrementAndGet();
                }
            };
        }

        @Bean
        @Order(2)
        RecordInterceptor inner() {
            return new RecordInterceptor() {
                @Override
                public void before(String listenerId, ConsumerRecord<?, ?> record) {
                    failOnce("before", text(record));
                }

                @Override
                public void after(String listenerId, ConsumerRecord<?, ?> record, Throwable error) {
                    failOnce("after", text(record));
                }
            };
        }
    }

    record Single(Hooks hooks) {
        @ConsumerListener(topics = "${topic}")
        void on(@Valid Note note) {
            hooks.handled.add(note.text());
        }
    }

    record Batch(Hooks hooks) {
        @ConsumerListener(topics = "${topic}")
        void on(List<@Valid Note> notes) {
            notes.forEach(note -> hooks.handled.add(note.text()));
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Single.class, Batch.class})
    void everyRecordIsHandledInTheEnd(Class<?> listener) {
        HAS_THROWN.clear();
        List<String> notes = new ArrayList<>();
        HOOKS.forEach(hook -> THROWN.keySet().forEach(kind -> notes.add(hook + " " + kind)));
        try (Running app = new Running()) {
            app.with("penstock.value-deserializer", Notes.class.getName())
                    .send(notes.toArray(String[]::new))
                    .send("")
                    .start(Hooks.class, listener, Failures.class, ValidationAutoConfiguration.class)
                    .catchUp();

            assertThat(HAS_THROWN).containsExactlyInAnyOrderElementsOf(notes);
            assertThat(app.bean(Hooks.class).handled).containsExactlyInAnyOrderElementsOf(notes);
            assertThat(app.bean(Hooks.class).entered).hasValue(0);
            assertThat(app.bean(Failures.class).all)
                    .filteredOn(FailurePolicy.Failure::permanent)
                    .extracting(failure -> failure.record().offset())
                    .containsExactly((long) notes.size());
        }
    }
}
