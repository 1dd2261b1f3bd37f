import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadkeep.extract.secrets import mask, secrets_in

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
    "discord token": ".".join(["M" + BODY[:23], BODY[:6], BODY[:27]]),
    "mailchimp key": "0a1b2c3d" * 4 + "-" + "us12",
    "square secret": "sq0" + "csp-" + (BODY * 2)[:43],
    "telegram token": "123456789" + ":" + BODY[:35],
    "twilio key": "S" + "K" + "0a1b2c3d" * 4,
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
        ("{} is the admin password.", "Tr0ub4dor", "password"),
        ("My PIN is {}.", "4921", "pin"),
        ("the pin code for my phone is {}", "492100", "pin"),
        ("I changed my pin to {} today", "7730", "pin"),
        ("{} is my PIN", "4921", "pin"),
        ("PIN: {}", "4921", "pin"),
        ("The door code's {}, come in.", "8812", "pin"),
        ("expires 04/29, CVV {}", "737", "pin"),
        ("Meine PIN lautet {}.", "4921", "pin"),
        ("暗証番号は{}です。", "4921", "pin"),
        ("Charge it to {}, please.", "4111 1111 1111 1111", "card number"),
        ("amex {} 04/29", "378282246310005", "card number"),
        ("我的卡是{}。", "5555-5555-5555-4444", "card number"),
        ("My card number is {}", "4111 1111 1111 1112", "card number"),
        ("Pay {} by Friday.", "DE89 3704 0044 0532 0130 00", "bank account"),
        ("Pay {} THEN call.", "BE68 5390 0754 7034", "bank account"),
        ("iban {}", "gb82west12345698765432", "bank account"),
        ("My bank account number is {}.", "12345678", "bank account"),
        ("sort code {}", "20-00-00", "bank account"),
        ("Mi número de cuenta es {}", "0049150005", "bank account"),
        ("My SSN is {}.", "078-05-1120", "identity number"),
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
        "Pin the year to 2024, and pin numpy to 1.26.4. The LED is on PIN 13.",
        "exit code 137, status code is 404",
        "My savings account has 5000 in it, and the credit card limit is 2500.",
        "at 1735689600000, id 4111111111111112, loss 0.4111111111111111",
        "Call +44 20 7946 0958 on 2025-03-01.",
        "bcrypt12 is the password hash that we use",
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


@pytest.mark.parametrize(
    ("question", "frame", "secret"),
    [
        ("What is the admin password?", "{}", "Tr0ub4dor"),
        ("I can log in for you. What's the password for the staging box?", "it's {}", "swordfish"),
        ("Please enter your PIN.", "{}", "4921"),
        ("Could you share your API key so I can test it? I won't store it.", "Sure, {} - thanks", "9f8e7d6c5b"),
        ("Password:", "{}.", "p@ssw0rd"),
        ("And the wifi passphrase?", "{}", "correct horse battery staple"),
        ("I'll need your account number to continue.", "Here you go: {}", "1234 5678"),
        ("What are the credentials for the router?", "admin / {}", "n3tgear"),
        ("Wie lautet dein Passwort?", "{}", "Sonnenblume"),
        ("¿Cuál es la contraseña del servidor?", "Es {}", "gato77"),
        ("Quel est votre mot de passe ?", "C'est {}", "soleil42"),
        ("请问管理员密码是什么？", "是{}。", "abc12345"),
        ("パスワードを教えてください。", "{}です", "neko2020"),
    ],
)
def test_a_bare_answer_is_known_by_its_question(question, frame, secret):
    reply = frame.format(secret)
    assert mask(reply, secrets_in(reply, after=question)) == frame.format("[secret: credential]")


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("What is the admin password?", "I don't know, ask Maria."),
        ("What is the admin password?", "forgotten"),
        ("Do you have the password?", "yes"),
        ("Which password manager do you use?", "1Password"),
        ("What is the token limit?", "4096"),
        ("Where should I store the password?", "vault"),
        ("I have reset the password.", "Deploy v2.1"),
        ("What is the primary key?", "user_id2"),
        ("What is your name?", "R2D2"),
    ],
)
def test_other_answers_are_no_secret(question, reply):
    assert secrets_in(reply, after=question) == []


def test_a_named_secret_is_known_when_it_is_repeated_but_a_dummy_is_not():
    known = secrets_in('My password is swordfish. My PIN is 4921. Use api_key="local".')
    echo = mask("swordfish and 4921 work on the local box, port 49210", known)
    assert echo == "[secret: credential] and [secret: credential] work on the local box, port 49210"
