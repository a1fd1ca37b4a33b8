package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.listener.RecordInfo;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.OverridingClassLoader;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** A call goes through whatever stands between the container and the bean. */
class ProxiesTest {

    @EnableTransactionManagement
    static class Database {
        @Bean
        DataSource dataSource() {
            return new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .build();
        }

        @Bean
        JdbcTemplate jdbc(DataSource dataSource) {
            JdbcTemplate jdbc = new JdbcTemplate(dataSource);
            jdbc.execute("create table entries (entry varchar(20))");
            return jdbc;
        }

        @Bean
        DataSourceTransactionManager transactions(DataSource dataSource) {
            return new DataSourceTransactionManager(dataSource);
        }
    }

    static void store(JdbcTemplate jdbc, String value, RecordInfo info) {
        jdbc.update("insert into entries values (?)", value + info.attempt());
        if (info.attempt() == 1) {
            throw new IllegalStateException("Roll back");
        }
    }

    static class Subclassed {
        private final JdbcTemplate jdbc;

        Subclassed(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Transactional
        @ConsumerListener(topics = "${topic}")
        void on(String value, RecordInfo info) {
            store(jdbc, value, info);
        }
    }

    interface Store<T> {
        void on(T value, RecordInfo info);
    }

    record BehindAnInterface(JdbcTemplate jdbc) implements Store<String> {
        @Override
        @Transactional
        @ConsumerListener(topics = "${topic}")
        public void on(String value, RecordInfo info) {
            store(jdbc, value, info);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Subclassed.class, BehindAnInterface.class})
    void aFailedAttemptIsRolledBack(Class<?> listener) {
        try (Running app =
                new Running().send("a", "b").start(Database.class, listener).catchUp()) {
            assertThat(app.bean(JdbcTemplate.class).queryForList("select entry from entries", String.class))
                    .containsExactlyInAnyOrder("a2", "b2");
        }
    }

    @Test
    void reachesAHiddenMethodInAnotherClassLoader() throws ClassNotFoundException {
        Class<?> foreign = new OverridingClassLoader(getClass().getClassLoader()) {
            @Override
            protected boolean isEligibleForOverriding(String name) {
                return name.startsWith(Reloaded.class.getName());
            }
        }.loadClass(Reloaded.class.getName());
        assertThat(foreign).isNotSameAs(Reloaded.class);

        try (Running app = new Running().send("{\"id\":\"a\"}").start(foreign).catchUp()) {
            assertThat(app.bean(foreign)).hasToString("Order[id=a]");
        }
    }
}
