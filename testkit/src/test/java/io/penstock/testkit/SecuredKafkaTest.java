package io.penstock.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class SecuredKafkaTest {
    @Test
    void kafkasOwnClientGetsInAndSeesOnlyWhatIsNotDenied() throws Exception {
        SecuredKafka kafka = SecuredKafka.shared();
        String topic = kafka.cluster().createTopic(1);
        Map<String, String> scram =
                kafka.password(SecurityProtocol.SASL_SSL, "SCRAM-SHA-512", SecuredKafka.USER, SecuredKafka.PASSWORD);
        for (Map<String, String> properties : List.of(kafka.tls(), kafka.mutualTls(), scram)) {
            try (Admin admin = Admin.create(new HashMap<>(properties))) {
                assertThat(admin.listTopics().names().get()).contains(topic);
            }
        }

        kafka.deny(ResourceType.TOPIC, topic);

        try (Admin admin = Admin.create(new HashMap<>(scram))) {
            assertThat(admin.listTopics().names().get()).doesNotContain(topic);
        }
    }
}
