package dev.millrace.wire.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.toMap;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.Callers;
import dev.millrace.wire.auth.ErrorDialect;
import dev.millrace.wire.auth.Guard;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.model.ShapeWriter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** AWS's REST protocol with JSON bodies, for one service. The path and the query join the body as members of the request. */
public final class RestJsonProtocol implements HttpHandler {
    private final Api api;

    private final Map<String, OperationDispatcher> dispatchers;

    /**
     * A service, and the method and path of each of its operations.
     *
     * @param numbers the parameters that are integers
     * @param lists those that may be given several times
     * @param otherPaths the error for any other path, which says what is served
     */
    public record Api(
            Service service, List<Binding> bindings, Set<String> numbers, Set<String> lists, String otherPaths) {}

    /** {@code label} names the member that follows the path, if one does. {@code status} is that of a success. */
    public record Binding(
            HttpMethod method, String path, @Nullable String label, String operation, int status) {
        private boolean matches(HttpMethod asked, String rawPath) {
            return method.equals(asked)
                    && (label == null
                            ? rawPath.equals(path) || rawPath.equals(path + "/")
                            : rawPath.startsWith(path + "/") && rawPath.length() > path.length() + 1);
        }
    }

    public RestJsonProtocol(Api api, Guard guard) {
        this.api = api;

        this.dispatchers = OperationDispatcher.allOf(api.service(), guard, ErrorDialect.REST_JSON).stream()
                .collect(toMap(dispatcher -> dispatcher.operation().name(), dispatcher -> dispatcher));
    }

    public boolean recognizes(Request request) {
        return Callers.isSignedFor(api.service().definition().iamPrefix(), request)
                || api.bindings().stream().anyMatch(binding -> request.uri().startsWith(binding.path()));
    }

    @Override
    public CompletionStage<Response> handle(Request request) {
        QueryStringDecoder uri = new QueryStringDecoder(request.uri());
        Binding binding = api.bindings().stream()
                .filter(candidate -> candidate.matches(request.method(), uri.rawPath()))
                .findAny()
                .orElse(null);
        if (binding == null) {
            return completedFuture(
                    refuse(request, AwsException.client("UnsupportedOperationException", api.otherPaths())));
        }
        OperationDispatcher dispatcher = requireNonNull(dispatchers.get(binding.operation()));
        CompletionStage<Response> answer;
        try {
            Call call = new Call(
                    request,
                    Encoding.JSON,
                    dispatcher.identify(request),
                    binding.operation(),
                    members -> respond(request, binding.status(), members));
            answer = dispatcher.dispatch(call, Encoding.JSON, documentOf(parametersOf(uri, binding), request.body()));
        } catch (RuntimeException e) {
            answer = failedFuture(e);
        }
        return answer.handle((response, failure) ->
                failure == null ? RequestIds.stamp(response) : refuse(request, dispatcher.asAwsError(failure)));
    }

    @Override
    public Response refuse(Request request, AwsException error) {
        Response response = respond(request, error.status(), out -> {
            out.name("Type").writeString(error.status() < 500 ? "User" : "Service");
            out.name("message").writeUtf8(UTF_8.encode(error.getMessage()));
        });
        return RequestIds.stamp(response.with("x-amzn-ErrorType", error.type()));
    }

    private static Response respond(Request request, int status, Members members) {
        return request.respond(status, HttpHeaderValues.APPLICATION_JSON, body -> {
            if (status != HttpResponseStatus.NO_CONTENT.code()) {
                Encoding.JSON.encode(body, members);
            }
        });
    }

    private static Map<String, List<String>> parametersOf(QueryStringDecoder uri, Binding binding) {
        try {
            Map<String, List<String>> parameters = new HashMap<>(uri.parameters());
            if (binding.label() != null) {
                parameters.put(
                        binding.label(),
                        List.of(uri.path().substring(binding.path().length() + 1)));
            }
            return parameters;
        } catch (IllegalArgumentException e) {
            throw AwsException.client("MalformedQueryString", "The URL has a bad escape sequence.");
        }
    }

    private ByteBuf documentOf(Map<String, List<String>> parameters, ByteBuf body) {
        ByteArrayOutputStream document = new ByteArrayOutputStream();
        Encoding.JSON.encode(document, out -> {
            for (Map.Entry<String, List<String>> parameter : parameters.entrySet()) {
                ShapeWriter.write(out.name(parameter.getKey()), valueOf(parameter.getKey(), parameter.getValue()));
            }
            if (body.isReadable()) {
                Encoding.JSON.decode(RequestDecompressor.requireSmall(body), in -> in.copyMembersTo(out));
            }
        });
        return Unpooled.wrappedBuffer(document.toByteArray());
    }

    private Object valueOf(String name, List<String> values) {
        if (api.lists().contains(name)) {
            return values;
        }
        // A value that is not a number stays text, and is then refused as it would be in the body.
        String text = values.get(0);
        return api.numbers().contains(name) && text.matches("-?\\d{1,9}") ? Integer.valueOf(text) : text;
    }
}
