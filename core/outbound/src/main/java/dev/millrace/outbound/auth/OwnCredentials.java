package dev.millrace.outbound.auth;

import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.ContainerCredentialsProvider;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.auth.credentials.InstanceProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.SdkSystemSetting;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.profiles.Profile;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.profiles.ProfileFileSystemSetting;
import software.amazon.awssdk.profiles.ProfileProperty;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.auth.StsAssumeRoleCredentialsProvider;
import software.amazon.awssdk.services.sts.auth.StsWebIdentityTokenFileCredentialsProvider;
import software.amazon.awssdk.utils.SdkAutoCloseable;
import software.amazon.awssdk.utils.SystemSetting;

/**
 * The AWS credentials with which this process signs its own calls. The source is chosen on first use, and the SDK's
 * provider for that source caches and renews them. It is thread-safe.
 *
 * <p>The sources and their order are those of the SDK's default chain, which is not used for two reasons. It asks the
 * instance's metadata service for credentials and for STS's region, and only a setting of the whole JVM stops that. It
 * also goes on to the next source when one fails, so that an outage of STS would make the server act as another role.
 */
public final class OwnCredentials implements AwsCredentialsProvider, AutoCloseable {
    private static final String SESSION_NAME = "millrace";
    private static final Duration STS_TIMEOUT = Duration.ofSeconds(20);
    private static final Set<String> SOURCES_IN_PROFILE = Set.of(
            ProfileProperty.AWS_ACCESS_KEY_ID,
            ProfileProperty.CREDENTIAL_PROCESS,
            ProfileProperty.ROLE_ARN,
            ProfileProperty.SSO_ROLE_NAME);

    private final boolean instanceRole;
    private final Map<String, AwsCredentialsProvider> providers = new HashMap<>();
    private final List<SdkAutoCloseable> clients = new ArrayList<>();
    private @Nullable Source source;

    private record Source(String name, Supplier<AwsCredentialsProvider> provider) {}

    /** {@code instanceRole} allows calls to the metadata service of an EC2 instance. */
    public OwnCredentials(boolean instanceRole) {
        this.instanceRole = instanceRole;
    }

    /** It may block. Its failures are SdkClientExceptions, with a message for the operator. */
    @Override
    public AwsCredentials resolveCredentials() {
        return resolve(source());
    }

    /** Returns the credentials of a profile, whatever the environment holds. */
    public AwsCredentials resolveProfile(String name) {
        return resolve(ofProfile(name));
    }

    /** Whether an environment variable names a source. A default profile does not count: it may be for other programs. */
    public boolean isNamedByEnvironment() {
        return hasKeys() || hasWebIdentity() || isSet(ProfileFileSystemSetting.AWS_PROFILE) || hasContainer();
    }

    /** Whether the SDK may look up the region. It may if it finds one before the metadata service, or may call that. */
    public boolean allowsRegionLookup() {
        return instanceRole
                || isSet(SdkSystemSetting.AWS_REGION)
                || regionOfProfile().isPresent();
    }

    @Override
    public synchronized void close() {
        clients.forEach(SdkAutoCloseable::close);
    }

    private AwsCredentials resolve(Source from) {
        try {
            return providerOf(from).resolveCredentials();
        } catch (RuntimeException e) {
            throw NoCredentialsException.from(from.name(), e);
        }
    }

    private synchronized AwsCredentialsProvider providerOf(Source from) {
        return providers.computeIfAbsent(from.name(), name -> from.provider().get());
    }

    private synchronized Source source() {
        if (source == null) {
            source = findSource();
        }
        return source;
    }

    private Source findSource() {
        if (hasKeys()) {
            return new Source(
                    "AWS_ACCESS_KEY_ID with AWS_SECRET_ACCESS_KEY", EnvironmentVariableCredentialsProvider::create);
        } else if (hasWebIdentity()) {
            return new Source(
                    "AWS_WEB_IDENTITY_TOKEN_FILE with AWS_ROLE_ARN",
                    () -> webIdentity(regionOfProfile())
                            .roleSessionName(valueOf(SdkSystemSetting.AWS_ROLE_SESSION_NAME)
                                    .orElse(SESSION_NAME))
                            .build());
        } else if (hasProfile()) {
            return ofProfile(ProfileFileSystemSetting.AWS_PROFILE.getStringValueOrThrow());
        } else if (hasContainer()) {
            return new Source("the container's agent", ContainerCredentialsProvider::create);
        } else if (instanceRole) {
            return new Source("the instance's metadata service", InstanceProfileCredentialsProvider::create);
        }
        throw new NoCredentialsException(
                "there are none. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the"
                        + " server a profile, a web identity or a container's role. An EC2 instance's role needs --instance-role");
    }

    private Source ofProfile(String name) {
        return new Source("the profile '" + name + "'", () -> ofProfile(profileFile(), name, new HashSet<>()));
    }

    private AwsCredentialsProvider ofProfile(ProfileFile file, String name, Set<String> visited) {
        Profile profile =
                file.profile(name).orElseThrow(() -> new NoCredentialsException("there is no profile '" + name + "'"));
        if (!visited.add(name)) {
            throw new NoCredentialsException("the source_profile settings from '" + name + "' on form a cycle");
        }
        Optional<String> role = profile.property(ProfileProperty.ROLE_ARN);
        if (role.isEmpty()) {
            return withoutRole(profile);
        }
        Optional<String> region = profile.property(ProfileProperty.REGION);
        String session = profile.property(ProfileProperty.ROLE_SESSION_NAME).orElse(SESSION_NAME);
        Optional<String> tokenFile = profile.property(ProfileProperty.WEB_IDENTITY_TOKEN_FILE);
        if (tokenFile.isPresent()) {
            return webIdentity(region)
                    .roleArn(role.get())
                    .roleSessionName(session)
                    .webIdentityTokenFile(Path.of(tokenFile.get()))
                    .build();
        }
        Integer seconds = profile.property(ProfileProperty.DURATION_SECONDS)
                .map(Integer::valueOf)
                .orElse(null);
        // A profile that is its own source assumes its role with its own keys.
        AwsCredentialsProvider caller = profile.property(ProfileProperty.SOURCE_PROFILE)
                .map(parent -> parent.equals(name) ? withoutRole(profile) : ofProfile(file, parent, visited))
                .orElseGet(() -> credentialSourceOf(profile));
        return StsAssumeRoleCredentialsProvider.builder()
                .stsClient(sts(caller, region))
                .refreshRequest(request -> request.roleArn(role.get())
                        .roleSessionName(session)
                        .durationSeconds(seconds)
                        .externalId(
                                profile.property(ProfileProperty.EXTERNAL_ID).orElse(null)))
                .build();
    }

    private static AwsCredentialsProvider withoutRole(Profile profile) {
        if (profile.property(ProfileProperty.SSO_ROLE_NAME).isPresent()) {
            throw new NoCredentialsException("the profile '" + profile.name()
                    + "' uses SSO. First run: eval $(aws configure export-credentials --format env)");
        }
        Optional<String> key = profile.property(ProfileProperty.AWS_ACCESS_KEY_ID);
        if (profile.property(ProfileProperty.ROLE_ARN).isEmpty()) {
            return ProfileCredentialsProvider.create(profile.name());
        }
        Optional<String> secret = profile.property(ProfileProperty.AWS_SECRET_ACCESS_KEY);
        if (key.isEmpty() || secret.isEmpty()) {
            throw new NoCredentialsException("the profile '" + profile.name() + "' is its own source, and has no keys");
        }
        return StaticCredentialsProvider.create(profile.property(ProfileProperty.AWS_SESSION_TOKEN)
                .<AwsCredentials>map(token -> AwsSessionCredentials.create(key.get(), secret.get(), token))
                .orElseGet(() -> AwsBasicCredentials.create(key.get(), secret.get())));
    }

    private AwsCredentialsProvider credentialSourceOf(Profile profile) {
        String named = profile.property(ProfileProperty.CREDENTIAL_SOURCE).orElse("");
        if (named.equalsIgnoreCase("Environment")) {
            return EnvironmentVariableCredentialsProvider.create();
        } else if (named.equalsIgnoreCase("EcsContainer")) {
            return ContainerCredentialsProvider.create();
        } else if (!named.equalsIgnoreCase("Ec2InstanceMetadata")) {
            throw new NoCredentialsException("the profile '" + profile.name() + "' needs a source_profile, or a"
                    + " credential_source of Environment, EcsContainer or Ec2InstanceMetadata");
        } else if (!instanceRole) {
            throw new NoCredentialsException(
                    "the profile '" + profile.name() + "' uses the EC2 instance's role, which needs --instance-role");
        }
        return InstanceProfileCredentialsProvider.create();
    }

    private StsWebIdentityTokenFileCredentialsProvider.Builder webIdentity(Optional<String> profileRegion) {
        return StsWebIdentityTokenFileCredentialsProvider.builder()
                .stsClient(sts(AnonymousCredentialsProvider.create(), profileRegion));
    }

    private StsClient sts(AwsCredentialsProvider caller, Optional<String> profileRegion) {
        StsClient client = StsClient.builder()
                .region(valueOf(SdkSystemSetting.AWS_REGION)
                        .or(() -> Optional.ofNullable(System.getenv("AWS_DEFAULT_REGION")))
                        .filter(region -> !region.isBlank())
                        .or(() -> profileRegion)
                        .map(Region::of)
                        .orElse(Region.US_EAST_1))
                .credentialsProvider(caller)
                // The "auto" mode of a user's profile would ask the metadata service.
                .defaultsMode(DefaultsMode.STANDARD)
                .overrideConfiguration(calls -> calls.apiCallTimeout(STS_TIMEOUT))
                .httpClientBuilder(Apache5HttpClient.builder())
                .build();
        clients.add(client);
        return client;
    }

    private static boolean hasKeys() {
        // A system property of that name belongs to the program that embeds the server.
        return !System.getenv().getOrDefault("AWS_ACCESS_KEY_ID", "").isBlank();
    }

    private static boolean hasWebIdentity() {
        return isSet(SdkSystemSetting.AWS_WEB_IDENTITY_TOKEN_FILE);
    }

    /** A profile that only has settings, such as a region, leaves the credentials to the later sources. */
    private static boolean hasProfile() {
        return chosenProfile()
                .map(profile -> SOURCES_IN_PROFILE.stream().anyMatch(profile.properties()::containsKey))
                .orElseGet(() -> isSet(ProfileFileSystemSetting.AWS_PROFILE));
    }

    private static boolean hasContainer() {
        return isSet(SdkSystemSetting.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI)
                || isSet(SdkSystemSetting.AWS_CONTAINER_CREDENTIALS_FULL_URI);
    }

    private static ProfileFile profileFile() {
        try {
            return ProfileFile.defaultProfileFile();
        } catch (IllegalArgumentException | IllegalStateException | UncheckedIOException e) {
            throw NoCredentialsException.from("AWS's config or credentials file", e);
        }
    }

    private static Optional<Profile> chosenProfile() {
        return profileFile().profile(ProfileFileSystemSetting.AWS_PROFILE.getStringValueOrThrow());
    }

    private static Optional<String> regionOfProfile() {
        return chosenProfile().flatMap(profile -> profile.property(ProfileProperty.REGION));
    }

    private static boolean isSet(SystemSetting setting) {
        return valueOf(setting).isPresent();
    }

    private static Optional<String> valueOf(SystemSetting setting) {
        return setting.getNonDefaultStringValue().filter(value -> !value.isBlank());
    }
}
