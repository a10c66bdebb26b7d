package dev.millrace.firehose.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.millrace.access.Authority;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.Envelopes;
import dev.millrace.access.keys.KeyCheck;
import dev.millrace.access.keys.KeyContext;
import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.access.keys.WrappedKey;
import dev.millrace.base.Gcm;
import dev.millrace.base.json.Jackson;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;

/**
 * The passwords, tokens and keys in a destination's settings. In a stored stream each is a {@link Wrapped} object in
 * place of its text, under the keyring's {@code alias/aws/firehose}. Its calls may block.
 *
 * @param canWrap false in a cluster without a shared keyring, where another node could not unwrap
 */
public record InlineSecrets(EncryptingStore store, boolean canWrap) {
    private static final List<String> MEMBERS =
            List.of("/EndpointConfiguration/AccessKey", "/HECToken", "/Password", "/PrivateKey", "/KeyPassphrase");
    private static final String SERVICE = "firehose";

    /**
     * This is a stored format. Each secret has a data key of its own, so the nonce is all zeros.
     *
     * @param ciphertext AES-GCM of the secret's UTF-8 and the tag, in base64
     */
    private record Wrapped(WrappedKey key, String ciphertext) {}

    public static boolean hasClear(DeliveryStream stream) {
        return !membersOf(stream, InlineSecrets::isClear).isEmpty();
    }

    public static boolean hasWrapped(DeliveryStream stream) {
        return !membersOf(stream, JsonNode::isObject).isEmpty();
    }

    public static DeliveryStream withoutWrapped(DeliveryStream stream) {
        return replace(stream, JsonNode::isObject, member -> null);
    }

    /** Checks that the data key of each wrapped secret can be unwrapped. */
    public static void check(DeliveryStream stream, KeyCheck check) {
        membersOf(stream, JsonNode::isObject)
                .forEach(member -> check.check(
                        stream.arn().toString(), wrappedAt(stream, member).key(), contextOf(stream, member)));
    }

    /**
     * Wraps a stream's secrets for storing. Without {@link #canWrap}, it throws AWS's error for a new secret, and
     * leaves one that {@code stored} already has in clear text.
     */
    public DeliveryStream toStore(DeliveryStream stream, @Nullable DeliveryStream stored) {
        if (!canWrap) {
            for (String member : membersOf(stream, InlineSecrets::isClear)) {
                FirehoseErrors.require(
                        stored != null && valueAt(stored, member).equals(valueAt(stream, member)),
                        nameOf(member)
                                + " cannot be stored encrypted, because the nodes share no keyring. Start them all with the same --keyring, or use SecretsManagerConfiguration.");
            }
            return stream;
        }
        try {
            return wrap(stream);
        } catch (KeyException e) {
            throw FirehoseErrors.of(e);
        }
    }

    /** Returns the key that wraps a stream's secrets, and makes it if it is absent. Throws a {@link KeyException}. */
    public MasterKey masterOf(DeliveryStream stream) {
        return store.keys().admit(new KeyName(stream.scope(), KeyName.OF_FIREHOSE), KeyName.OF_FIREHOSE);
    }

    /** Throws a {@link KeyException}. */
    public DeliveryStream wrap(DeliveryStream stream) {
        return replace(stream, InlineSecrets::isClear, member -> {
            Envelopes.DataKey key =
                    store.envelopes().create(masterOf(stream), contextOf(stream, member), Authority.SERVER, SERVICE);
            byte[] text = valueAt(stream, member).asText().getBytes(UTF_8);
            byte[] sealed = Arrays.copyOf(text, text.length + Gcm.TAG_BYTES);
            new Gcm().seal(key.secret(), new byte[Gcm.NONCE_BYTES], sealed, 0);
            return Jackson.mapper()
                    .valueToTree(new Wrapped(key.wrapped(), Base64.getEncoder().encodeToString(sealed)));
        });
    }

    /** Returns a stream with its secrets as text, which must not be stored. Throws a {@link KeyException}. */
    public DeliveryStream unwrap(DeliveryStream stream) {
        return replace(stream, JsonNode::isObject, member -> {
            try {
                return TextNode.valueOf(decrypt(wrappedAt(stream, member), contextOf(stream, member)));
            } catch (KeyException e) {
                throw new KeyException(
                        e.kind(),
                        "The stored " + nameOf(member)
                                + " cannot be decrypted. Restore the keyring, or give it again with UpdateDestination. "
                                + e.getMessage());
            }
        });
    }

    /** As {@link #unwrap}, but leaves the secrets out if their key is missing. */
    public DeliveryStream unwrapOrOmit(DeliveryStream stream) {
        try {
            return unwrap(stream);
        } catch (KeyException e) {
            return withoutWrapped(stream);
        }
    }

    private String decrypt(Wrapped secret, KeyContext context) {
        SecretKey key = store.envelopes().unwrap(secret.key(), context, Authority.SERVER, SERVICE);
        byte[] sealed = Base64.getDecoder().decode(secret.ciphertext());
        byte[] text = new byte[sealed.length];
        int length = new Gcm().open(key, new byte[Gcm.NONCE_BYTES], ByteBuffer.wrap(sealed), text);
        if (length < 0) {
            throw new KeyException(KeyException.Kind.INVALID_STATE, "It has been changed since it was stored.");
        }
        return new String(text, 0, length, UTF_8);
    }

    /** A member is removed if {@code replacement} returns null for it. */
    private static DeliveryStream replace(
            DeliveryStream stream, Predicate<JsonNode> chosen, Function<String, @Nullable JsonNode> replacement) {
        Configuration destination = stream.destination();
        ObjectNode tree = destination.settings().tree().deepCopy();
        membersOf(stream, chosen).forEach(member -> {
            ObjectNode parent = (ObjectNode) tree.at(JsonPointer.compile(member).head());
            JsonNode value = replacement.apply(member);
            if (value == null) {
                parent.remove(nameOf(member));
            } else {
                parent.set(nameOf(member), value);
            }
        });
        return stream.with(new Configuration(
                destination.version(), destination.updatedMillis(), destination.type(), new Settings(tree)));
    }

    private static List<String> membersOf(DeliveryStream stream, Predicate<JsonNode> chosen) {
        return MEMBERS.stream()
                .filter(member -> chosen.test(valueAt(stream, member)))
                .toList();
    }

    private static boolean isClear(JsonNode value) {
        return value.isTextual() && !value.asText().isEmpty();
    }

    private static JsonNode valueAt(DeliveryStream stream, String member) {
        return stream.destination().settings().tree().at(member);
    }

    private static Wrapped wrappedAt(DeliveryStream stream, String member) {
        return Jackson.mapper().convertValue(valueAt(stream, member), Wrapped.class);
    }

    private static KeyContext contextOf(DeliveryStream stream, String member) {
        return new KeyContext(SERVICE, stream.id() + member);
    }

    private static String nameOf(String member) {
        return member.substring(member.lastIndexOf('/') + 1);
    }
}
