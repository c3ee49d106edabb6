CREATE TABLE accounts (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name text NOT NULL UNIQUE,
    cents bigint NOT NULL DEFAULT 0 CHECK (cents >= 0),
    standing text NOT NULL DEFAULT 'open',
    opened timestamptz NOT NULL DEFAULT now()
);
INSERT INTO accounts (name, cents) VALUES ('rent', 90000), ('food', 2500);
