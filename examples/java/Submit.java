import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;

/** Submits one file to intake and prints its receipt. docs/intake.md has the contract and the settings. */
public class Submit {
    public static void main(String[] args) throws Exception {
        if (args.length != 2) {
            System.err.println("usage: Submit SETTINGS.properties FILE");
            System.exit(2);
        }
        var settings = new Properties();
        try (var reader = Files.newBufferedReader(Path.of(args[0]))) {
            settings.load(reader);
        }
        String tenant = settings.getProperty("tenant");
        String prefix = settings.getProperty("topic.prefix", "paperseal.");
        byte[] key = tenant.getBytes(StandardCharsets.UTF_8);
        // The deployment's fixed count, not the topic's: a topic that has grown must not move a tenant.
        int partition = Utils.toPositive(Utils.murmur2(key)) % Integer.parseInt(settings.getProperty("partitions", "1"));

        byte[] value = submission(settings, Path.of(args[1]));
        var record = new ProducerRecord<>(prefix + "intake", partition, key, value);
        record.headers().add("paperseal-keyid", settings.getProperty("key.id").getBytes(StandardCharsets.US_ASCII));
        record.headers().add("paperseal-signature", sign(value, Path.of(settings.getProperty("key.file"))));

        GenericRecord receipt;
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
                var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            // A record whose signature is not trusted is answered on partition 0.
            var places = Stream.of(partition, 0).distinct().map(p -> new TopicPartition(prefix + "receipts", p)).toList();
            consumer.assign(places);
            consumer.endOffsets(places).forEach(consumer::seek);
            receipt = receiptFor(producer.send(record).get(), consumer, schema(settings, "Receipt"));
        }
        System.out.println(receipt);
        System.exit(receipt.get("outcome").toString().equals("refused") ? 1 : 0);
    }

    /** Puts the file in the tenant's inbox, and encodes the record that refers to it. */
    static byte[] submission(Properties settings, Path file) throws Exception {
        byte[] document = Files.readAllBytes(file);
        // Kafka keeps the name, so it is random. With S3, put the object under the same key with your own client.
        String ref = UUID.randomUUID().toString();
        Path inbox = Path.of(settings.getProperty("store.folder"), "tenants", settings.getProperty("tenant"), "inbox");
        Files.write(Files.createDirectories(inbox).resolve(ref), document);

        Schema schema = schema(settings, "Submission");
        var upload = new GenericRecordBuilder(schema.getField("inputs").schema().getElementType())
                .set("ref", ref)
                .set("sha256", HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(document)))
                .set("size_bytes", (long) document.length)
                .build();
        var submission = new GenericRecordBuilder(schema)
                .set("tenant", settings.getProperty("tenant"))
                .set("submitter", "java-example")
                .set("inputs", List.of(upload))
                .set("document_count", 1L)
                .build();
        ByteBuffer encoded = new BinaryMessageEncoder<GenericRecord>(GenericData.get(), schema).encode(submission);
        return Utils.toArray(encoded);
    }

    static byte[] sign(byte[] value, Path keyFile) throws Exception {
        byte[] pkcs8 = Base64.getMimeDecoder().decode(Files.readString(keyFile).replaceAll("-----.*-----", ""));
        var signature = Signature.getInstance("Ed25519");
        signature.initSign(KeyFactory.getInstance("Ed25519").generatePrivate(new PKCS8EncodedKeySpec(pkcs8)));
        signature.update(value);
        return signature.sign();
    }

    static GenericRecord receiptFor(RecordMetadata sent, KafkaConsumer<byte[], byte[]> consumer, Schema schema)
            throws Exception {
        var decoder = new BinaryMessageDecoder<GenericRecord>(GenericData.get(), schema);
        for (var deadline = Instant.now().plusSeconds(120); Instant.now().isBefore(deadline); ) {
            for (var record : consumer.poll(Duration.ofSeconds(1))) {
                GenericRecord receipt = decoder.decode(record.value());
                if ((long) receipt.get("intake_partition") == sent.partition()
                        && (long) receipt.get("intake_offset") == sent.offset()) {
                    return receipt;
                }
            }
        }
        throw new IllegalStateException("Kafka has the submission, but no receipt has come. It is safe to send again.");
    }

    static Schema schema(Properties settings, String name) throws Exception {
        return new Schema.Parser().parse(Path.of(settings.getProperty("schemas.folder"), name + ".v1.avsc").toFile());
    }
}
