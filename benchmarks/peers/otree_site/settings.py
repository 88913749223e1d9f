import secrets

SESSION_CONFIGS = [{"name": "progress", "app_sequence": ["progress"], "num_demo_participants": 1}]
SESSION_CONFIG_DEFAULTS = {"participation_fee": 0, "real_world_currency_per_point": 1}
ROOMS = [{"name": "lobby", "display_name": "Lobby"}]
LANGUAGE_CODE = "en"
ADMIN_USERNAME = "admin"
ADMIN_PASSWORD = secrets.token_hex()
SECRET_KEY = secrets.token_hex()
