import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadkeep.extract.secrets import mask

# Keys are put together here so that secret scanners do not flag this file.
BODY = "a1B2c3D4e5" * 4
KEYS = {
    "openai key": "sk-" + "proj-" + BODY,
    "anthropic key": "sk-" + "ant-api03-" + BODY,
    "aws key": "AK" + "IA" + BODY[:16].upper(),
    "github token": "gh" + "p_" + BODY[:36],
    "gitlab token": "gl" + "pat-" + BODY[:20],
    "slack token": "xo" + "xb-1234567890-" + BODY[:24],
    "google key": "AI" + "za" + BODY[:35],
    "stripe key": "sk" + "_live_" + BODY[:24],
    "hugging face token": "hf" + "_" + BODY[:34],
    "npm token": "np" + "m_" + BODY[:36],
    "pypi token": "py" + "pi-AgE" + BODY,
    "jwt": ".".join(["ey" + "J" + BODY[:17], "ey" + "J" + BODY, BODY]),
}
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("frame", ["{}", "Use {}.", 'API_KEY="{}"', "密钥{}。", '"line\\n{}"'])
def test_known_shapes(kind, frame):
    assert mask(frame.format(KEYS[kind])) == frame.format(f"[secret: {kind}]")


@pytest.mark.parametrize(
    ("frame", "secret", "kind"),
    [
        ("DB_PASSWORD={}\nPORT=80", "swordfish", "password"),
        ("login?user=ann&password={}&next=1", "hunter2", "password"),
        ("password: {}", "s3cr3t!", "password"),
        ("connect(password='{}')", "swordfish", "password"),
        ('{{"api_key": "{}", "n": 1}}', "9f8e7d6c5b", "key"),
        ('{{\\"client_secret\\": \\"{}\\"}}', "9f8e7d6c5b", "credential"),
        ("export DEPLOY_TOKEN={} && run", BODY * 9, "token"),
        ("aws_secret_access_key = {}", "wJal/K7MD+" + BODY[:30], "key"),
        ("tool --password {} --verbose", "swordfish", "password"),
        ("tool --api-key={}", "9f8e7d6c5b", "key"),
        ("mysql -u root -p{} shop", "hunter2", "password"),
        ("curl -s -u ann:{} example.test", "hunter2", "password"),
        ("postgresql://ann:{}@db.test/shop", "p@ss-word", "password"),
        ('-H "Authorization: Bearer {}"', BODY, "authorization"),
        ("Authorization: Basic {}", "YW5uOmh1bnRlcg==", "authorization"),
        ("My password is {}, keep it safe.", "hunter2", "password"),
        ("The password for the staging box is {}.", "swordfish", "password"),
        ('my passphrase is "{}"', "correct horse battery", "password"),
        ("My API key is {}.", "9f8e7d6c5b", "key"),
        ("Mein Passwort lautet {}", "hunter2", "password"),
        ("我的密码是{}，别忘了", "hunter2", "password"),
        ("before\n{}\nafter", f"{BEGIN}\n{BODY}\n{BODY}\nAb==\n{END}", "private key"),
        ('{{"pem": "{}"}}', f"{BEGIN}\\n{BODY}\\n{END}", "private key"),
        ("{}\nThe rest was cut.", f"{BEGIN}\n{BODY}", "private key"),
    ],
)
def test_secrets_known_by_their_context(frame, secret, kind):
    masked = mask(frame.format(secret))
    assert masked == frame.format(f"[secret: {kind}]")
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "commit 3fa9c2e1d4b5a6978877665544332211aabbccdd",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "src/auth/token.py:12: error",
        "token = next(tokens)",
        "max_tokens=4096, max_token=4096",
        "def login(password: str, token: str | None = None):",
        "login(password=password, api_key=settings.api_key, token=token2)",
        'password = os.environ["DB_PASSWORD"]',
        "if password == 'x':",
        "GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} API_KEY=<your key> PWD=/srv/app",
        'api_key="your-api-key-here"',
        'eos_token="</s>", next_page_token="a1b2c3d4e5f6g7"',
        '{"key": "a1b2c3d4e5", "password": "Enter your password"}',
        "tool --password-file creds.txt --token TOKEN",
        "My API key expires on March 1st.",
        "My password is wrong. The password is stored in the vault. The key is to practise.",
        "the password is required",
        "I changed my password to something longer",
        "Authorization: Bearer $TOKEN",
        "bearer authentication-scheme",
        "https://example.test:8080/a@b ssh://git@example.test/repo",
        "task-runner-configuration-for-sk-learn-pipelines-2",
        "mysql -u root -p shop",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


FRAGMENTS = [*KEYS.values(), BEGIN, BODY, "password", "token", "secret", " is ", "=", ": ", '"', " ", "\n", "hunter2"]


@given(st.lists(st.sampled_from([*FRAGMENTS, "://a:", "@h", "Bearer ", "İ"]), max_size=12).map("".join))
def test_idempotent(text):
    assert mask(mask(text)) == mask(text)


def test_many_names_without_a_value():
    text = "password=" * 5_000
    assert mask(text) == text
