package fcedge;

import com.sun.jna.Function;
import com.sun.jna.Platform;

/** Turns off ONNX Runtime's telemetry. Its own API for that comes after the first event has been sent. */
final class Telemetry {
    static final String VARIABLE = "ORT_DISABLE_TELEMETRY";

    private static boolean decided = System.getenv(VARIABLE) != null;

    private Telemetry() {}

    /** Sets the variable in the native environment, unless the process was started with it. */
    static synchronized void disable() {
        if (decided) {
            return;
        }
        try {
            if (Platform.isWindows()) {
                Function.getFunction("ucrtbase", "_putenv_s").invokeInt(new Object[] {VARIABLE, "1"});
            } else {
                Function.getFunction(Platform.C_LIBRARY_NAME, "setenv").invokeInt(new Object[] {VARIABLE, "1", 0});
            }
        } catch (LinkageError error) {
            throw new IllegalStateException("Cannot turn telemetry off. Start Java with " + VARIABLE + "=1.", error);
        }
        decided = true;
    }
}
