package io.penstock.executablejar;

import io.penstock.container.ListenerRegistry;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import org.springframework.stereotype.Component;

/** What every listener does with an order. Safe on any thread. */
@Component
class Work {

    private final ListenerRegistry registry;
    private final Set<String> repaired = ConcurrentHashMap.newKeySet();

    Work(ListenerRegistry registry) {
        this.registry = registry;
    }

    /** Any call on a thread that cannot see the application fails, so every test checks that. */
    static void requireApplicationLoader() {
        if (Thread.currentThread().getContextClassLoader() != Work.class.getClassLoader()) {
            System.out.println("Wrong class loader on " + Thread.currentThread());
            throw new IllegalStateException("Wrong class loader");
        }
    }

    void repair(String orderId) {
        repaired.add(orderId);
    }

    void perform(String listener, Order order) {
        switch (order.behaviour()) {
            case SUCCEED -> {}
            case FAIL_UNTIL_REPAIRED -> {
                if (!repaired.contains(order.id())) {
                    throw new IllegalStateException("Cannot handle " + order.id());
                }
            }
            case KILL_THE_LISTENER_ONCE -> {
                if (repaired.add(order.id())) {
                    throw new InternalError("Killed by " + order.id());
                }
            }
            case OUTLAST_A_STOP -> outlastAStop(listener);
            case STOP_THE_LISTENER -> registry.container(listener).stop();
        }
        System.out.println("Handled by " + listener + ": " + order.id());
    }

    private void outlastAStop(String listener) {
        CountDownLatch taken = new CountDownLatch(ForkJoinPool.getCommonPoolParallelism());
        for (int i = 0; i < ForkJoinPool.getCommonPoolParallelism(); i++) {
            ForkJoinPool.commonPool().execute(() -> {
                taken.countDown();
                new Semaphore(0).acquireUninterruptibly();
            });
        }
        try {
            taken.await();
            System.out.println("The common pool is busy");
            while (registry.container(listener).isRunning()) {
                Thread.sleep(10);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException("A call that ends in time must not be interrupted", e);
        }
    }
}
