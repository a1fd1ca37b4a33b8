penstock:
  listeners:
    threaded:
      consumers: 2
      stall-timeout: 1s
    pooled:
      dispatch: poll-then-thread-pool
      workers: 8
      stall-timeout: 1s
    staged:
      observation-enabled: true
      dispatch: poll-then-thread-pool
    acknowledged:
      dispatch: poll-then-thread-pool
    once:
      dispatch: poll-then-thread-pool
      exactly-once: kafka
      on-failure: dead-letter
      value-serializer: io.penstock.executablejar.OrderIdSerializer
server.address: 127.0.0.1
spring.main.banner-mode: off
management:
  endpoints.web.exposure.include: health, penstock, prometheus
  endpoint.penstock.access: unrestricted
  endpoint.health.show-details: always
