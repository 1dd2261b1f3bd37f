TOOLS += chromium

.PHONY: chromium
chromium:
	@command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
		|| { echo "The browser tests need chromium on the PATH. On Debian: sudo apt-get install chromium"; exit 1; }
