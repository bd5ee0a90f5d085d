package fcedge;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import ai.onnxruntime.NodeInfo;
import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OnnxValue;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;
import ai.onnxruntime.TensorInfo;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** An ONNX Runtime session on one thread. Closing waits for the runs under way, whose memory it frees. */
final class Session implements AutoCloseable {
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private final OrtEnvironment environment;
    private final OrtSession session;
    private final Map<String, NodeInfo> inputInfo;
    private final long version;
    private boolean closed;

    Session(byte[] graph) throws OrtException {
        environment = Telemetry.quietEnvironment();
        try (var options = new OrtSession.SessionOptions()) {
            options.setIntraOpNumThreads(1);
            options.setInterOpNumThreads(1);
            options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
            options.addConfigEntry("session.load_model_format", "ONNX");
            session = environment.createSession(graph, options);
        }
        inputInfo = session.getInputInfo();
        version = session.getMetadata().getVersion();
    }

    static IllegalStateException closed() {
        return new IllegalStateException("This forecaster is closed.");
    }

    /** The graph's {@code model_version}. */
    long version() {
        return version;
    }

    /** The length of an input's second axis. */
    int width(String input) {
        return (int) ((TensorInfo) inputInfo.get(input).getInfo()).getShape()[1];
    }

    /** The named outputs in row-major order, with 1 for true. */
    Map<String, double[]> run(Map<String, Tensor> inputs, Set<String> wanted) {
        Map<String, OnnxTensor> feed = new HashMap<>();
        // Given heap arrays, ONNX Runtime copies each to a direct buffer that only a later collection frees.
        Arena arena = Arena.ofConfined();
        lock.readLock().lock();
        try {
            if (closed) {
                throw closed();
            }
            for (var input : inputs.entrySet()) {
                feed.put(input.getKey(), toNative(input.getValue(), arena));
            }
            try (OrtSession.Result result = session.run(feed, wanted)) {
                Map<String, double[]> outputs = new HashMap<>();
                result.forEach(output -> outputs.put(output.getKey(), numbers((OnnxTensor) output.getValue())));
                return outputs;
            }
        } catch (OrtException error) {
            throw new IllegalStateException("ONNX Runtime could not forecast: " + error.getMessage(), error);
        } finally {
            feed.values().forEach(OnnxValue::close);
            arena.close();
            lock.readLock().unlock();
        }
    }

    @Override
    public void close() {
        lock.writeLock().lock();
        try {
            if (!closed) {
                closed = true;
                session.close();
            }
        } catch (OrtException error) {
            throw new IllegalStateException(error);
        } finally {
            lock.writeLock().unlock();
        }
    }

    private OnnxTensor toNative(Tensor tensor, Arena arena) throws OrtException {
        return switch (tensor.values()) {
            case double[] values ->
                OnnxTensor.createTensor(
                        environment,
                        arena.allocateFrom(JAVA_DOUBLE, values)
                                .asByteBuffer()
                                .order(ByteOrder.nativeOrder())
                                .asDoubleBuffer(),
                        tensor.shape());
            case long[] values ->
                OnnxTensor.createTensor(
                        environment,
                        arena.allocateFrom(JAVA_LONG, values)
                                .asByteBuffer()
                                .order(ByteOrder.nativeOrder())
                                .asLongBuffer(),
                        tensor.shape());
            case Object flags -> OnnxTensor.createTensor(environment, flags);
        };
    }

    private static double[] numbers(OnnxTensor tensor) {
        if (tensor.getInfo().type == OnnxJavaType.DOUBLE) {
            return tensor.getDoubleBuffer().array();
        }
        ByteBuffer flags = tensor.getByteBuffer();
        double[] numbers = new double[flags.remaining()];
        Arrays.setAll(numbers, flags::get);
        return numbers;
    }
}
