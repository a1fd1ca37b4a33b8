penstock:
  listeners:
    payments:
      dispatch: poll-then-thread-pool
      workers: 64
      exactly-once: kafka
      stall-timeout: 10s

management:
  endpoints.web.exposure.include: health, penstock, prometheus
  endpoint:
    health.show-details: always
    # Lets anyone who can reach the port pause, seek and skip. That is why the server listens on loopback only.
    penstock.access: unrestricted

server.address: 127.0.0.1

spring:
  application.name: shop
  main.banner-mode: off

logging:
  pattern.console: "%d{HH:mm:ss} %-5level %m%n"
  level:
    root: warn
    io.penstock: info
    kafka: error
    org.apache.kafka: error
    state.change.logger: error
