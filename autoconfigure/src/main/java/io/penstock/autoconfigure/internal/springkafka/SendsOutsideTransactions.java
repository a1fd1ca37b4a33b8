package io.penstock.autoconfigure.internal.springkafka;

import static java.util.Objects.requireNonNull;

import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.core.KafkaOperations;
import org.springframework.kafka.transaction.KafkaAwareTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.annotation.TransactionManagementConfigurer;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the ways in which an exactly-once listener would write to Kafka by itself. Such a send is no part of the transaction
 * that commits the record, and so is repeated when the call is. This class links to spring-kafka.
 */
final class SendsOutsideTransactions {
    private static final Logger LOG = LoggerFactory.getLogger(SendsOutsideTransactions.class);
    private static final String RETURN_THEM = "Return the records from the method, as values or as ProducerRecords";

    private SendsOutsideTransactions() {}

    static void check(ApplicationContext context, ListenerDefinition.MethodTarget target, ListenerSettings settings) {
        Object bean = target.bean();
        while (AopProxyUtils.getSingletonTarget(bean) != null) {
            bean = requireNonNull(AopProxyUtils.getSingletonTarget(bean));
        }
        TransactionAttribute transaction = new AnnotationTransactionAttributeSource(false)
                .getTransactionAttribute(target.method(), bean.getClass());
        if (transaction != null && managerOf(transaction, context) instanceof KafkaAwareTransactionManager) {
            throw new ListenerConfigurationException(
                    "Its @Transactional uses a Kafka transaction manager, whose transaction commits apart from the record's offset, so its sends would not be exactly once.",
                    RETURN_THEM + ", and remove @Transactional or let it name the database's transaction manager.");
        }
        Object owner = bean;
        ReflectionUtils.doWithFields(owner.getClass(), field -> {
            if (KafkaOperations.class.isAssignableFrom(field.getType())
                    && field.trySetAccessible()
                    && field.get(owner) instanceof KafkaOperations<?, ?> template) {
                checkTemplate(template, nameOf(template, context).orElse(field.getName()), settings);
            }
        });
    }

    private static @Nullable TransactionManager managerOf(
            TransactionAttribute transaction, ApplicationContext context) {
        String qualifier = transaction.getQualifier();
        if (qualifier != null && !qualifier.isEmpty()) {
            return BeanFactoryAnnotationUtils.qualifiedBeansOfType(
                            context,
                            TransactionManager.class,
                            context.getEnvironment().resolvePlaceholders(qualifier))
                    .values()
                    .stream()
                    .findFirst()
                    .orElse(null);
        }
        TransactionManagementConfigurer configurer =
                context.getBeanProvider(TransactionManagementConfigurer.class).getIfUnique();
        return configurer != null
                ? configurer.annotationDrivenTransactionManager()
                : context.getBeanProvider(TransactionManager.class).getIfUnique();
    }

    private static void checkTemplate(KafkaOperations<?, ?> template, String name, ListenerSettings settings) {
        if (settings.properties().getIgnoreSpringKafkaBeans().contains(name)) {
            return;
        }
        String problem = "Its bean has the KafkaTemplate '" + name
                + "', whose sends are no part of the listener's transaction, and may be repeated.";
        String fix = RETURN_THEM + ". If the listener does not use it, or repeats do no harm, add " + name
                + " to penstock.ignore-spring-kafka-beans.";
        // The sends of a transactional template were exactly once under spring-kafka's container. The others never
        // were.
        if (template.isTransactional()) {
            throw new ListenerConfigurationException(problem, fix);
        }
        LOG.warn("Listener '{}': {} {}", settings.id(), problem, fix);
    }

    @SuppressWarnings("ReferenceEquality") // The very bean is looked for.
    private static Optional<String> nameOf(Object template, ApplicationContext context) {
        return Stream.of(context.getBeanNamesForType(KafkaOperations.class, false, false))
                .filter(name -> context.getBean(name) == template)
                .findFirst();
    }
}
