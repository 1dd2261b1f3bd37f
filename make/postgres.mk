TOOLS += postgres

.PHONY: postgres
postgres: ## Check for the PostgreSQL server that the heavy tests start; as root on Debian, install it
	@if command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends postgresql; \
	else \
		echo "The heavy tests need PostgreSQL 13 or later, with initdb on the PATH or in Debian's place."; \
		echo "Install it: sudo apt-get install postgresql, or brew install postgresql"; exit 1; \
	fi
