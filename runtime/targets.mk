# The Java and C# libraries must give Python's numbers, from models that are trained for the purpose.
MAVEN ?= mvn
DOTNET ?= dotnet
PARITY = build/parity
EXAMPLE_INPUT = $(PARITY)/covariates.onnx $(PARITY)/covariates.csv $(PARITY)/future.csv
export DOTNET_CLI_TELEMETRY_OPTOUT = 1
export DOTNET_NOLOGO = 1

.PHONY: parity test-java test-csharp

parity: setup  ## Train two models, and write Python's answers to build/parity.
	$(PYTHON) tests/deploy/parity.py $(PARITY)

test-java: parity  ## Needs a JDK (17 or later) and Maven.
	$(MAVEN) --batch-mode --no-transfer-progress --file runtime/java clean package
	java -cp "runtime/java/target/lib/*" runtime/java/example/Example.java $(EXAMPLE_INPUT)

# NU1301 is NuGet's code for a package source that cannot be reached. Any other failure fails the target.
test-csharp: parity  ## Needs the .NET SDK (8 or later), and skips without it or NuGet.
	@if ! command -v $(DOTNET) >/dev/null; then \
		echo "test-csharp: SKIPPED, because the .NET SDK is not installed."; \
	elif log=$$($(DOTNET) restore runtime/csharp/Parity --disable-build-servers 2>&1); then \
		set -ex; \
		$(DOTNET) run --disable-build-servers --project runtime/csharp/Example -- $(EXAMPLE_INPUT); \
		$(DOTNET) run --disable-build-servers --project runtime/csharp/Parity -- $(PARITY); \
	else \
		case "$$log" in \
			*NU1301*) echo "test-csharp: SKIPPED, because NuGet cannot be reached.";; \
			*) echo "$$log"; exit 1;; \
		esac; \
	fi
