package io.penstock.testkit;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/**
 * A fresh key with a self-signed certificate for the loopback address, in PKCS12 stores.
 *
 * @param trustStore holds only this certificate, for the other side
 */
public record Identity(Path keyStore, Path trustStore, String certificatePem, String privateKeyPem) {
    /** Of both stores and of the key. */
    public static final String PASSWORD = "store-s3cret";

    private static final String ALIAS = "identity";

    public static Identity generate(String commonName) {
        return Blocking.call(() -> generate(commonName, Scratch.directory("identity")));
    }

    /** Kafka's keys for presenting this identity, on a broker or a client. */
    public Map<String, String> keyProperties() {
        return Map.of(
                "ssl.keystore.type",
                "PKCS12",
                "ssl.keystore.location",
                keyStore.toString(),
                "ssl.keystore.password",
                PASSWORD);
    }

    /** Kafka's keys for trusting this identity. */
    public Map<String, String> trustProperties() {
        return Map.of(
                "ssl.truststore.type",
                "PKCS12",
                "ssl.truststore.location",
                trustStore.toString(),
                "ssl.truststore.password",
                PASSWORD);
    }

    private static Identity generate(String commonName, Path directory) throws IOException, GeneralSecurityException {
        Path keyStore = directory.resolve("key.p12");
        Path trustStore = directory.resolve("trust.p12");
        runKeytool(commonName, keyStore);
        KeyStore keys = KeyStore.getInstance(keyStore.toFile(), PASSWORD.toCharArray());
        KeyStore trust = KeyStore.getInstance("PKCS12");
        trust.load(null, null);
        trust.setCertificateEntry(ALIAS, keys.getCertificate(ALIAS));
        try (OutputStream out = Files.newOutputStream(trustStore)) {
            trust.store(out, PASSWORD.toCharArray());
        }
        return new Identity(
                keyStore,
                trustStore,
                pem("CERTIFICATE", keys.getCertificate(ALIAS).getEncoded()),
                pem("PRIVATE KEY", keys.getKey(ALIAS, PASSWORD.toCharArray()).getEncoded()));
    }

    private static void runKeytool(String commonName, Path keyStore) throws IOException {
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        ProcessBuilder command = new ProcessBuilder(keytool, "-J-XX:TieredStopAtLevel=1", "-genkeypair");
        Map.of(
                        "-alias",
                        ALIAS,
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=" + commonName,
                        "-ext",
                        "SAN=ip:" + Loopback.HOST,
                        "-keystore",
                        keyStore.toString(),
                        "-storepass",
                        PASSWORD)
                .forEach((option, value) -> command.command().addAll(List.of(option, value)));
        Path log = keyStore.resolveSibling("keytool.log");
        Process process =
                command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        if (Blocking.get(process.onExit()).exitValue() != 0) {
            throw new IOException("keytool failed: " + Files.readString(log));
        }
    }

    private static String pem(String label, byte[] der) {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
    }
}
