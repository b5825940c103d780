CREATE TABLE toolrail_conversations (
    space text NOT NULL COLLATE pg_catalog."C",
    written_at bigint NOT NULL
);
CREATE TABLE toolrail_entries (
    space text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL,
    unsettled text
);
CREATE TABLE toolrail_format (
    version integer NOT NULL
);
INSERT INTO toolrail_conversations VALUES ('conversation:plain', 1798255845808);
INSERT INTO toolrail_conversations VALUES ('conversation:waiting', 1798255845808);
INSERT INTO toolrail_entries VALUES ('conversation:plain', 'count', '{"spent":2,"tools":["pay"]}', NULL);
INSERT INTO toolrail_entries VALUES ('conversation:waiting', 'nul\u0000 lone\ud800 \u00e9 long long long long long long long long long long long long long long lo\#5cf3ac8700b2a31fc6938f71f87d27cff61067010943261597705e15575201bb', '"\u0000😀"', '["conversation:waiting","nul\u0000 lone\ud800 é long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]');
INSERT INTO toolrail_entries VALUES ('shared:it''s \\ 100%', '', '7', NULL);
INSERT INTO toolrail_format VALUES (1);
ALTER TABLE ONLY toolrail_conversations
    ADD CONSTRAINT toolrail_conversations_pkey PRIMARY KEY (space);
ALTER TABLE ONLY toolrail_entries
    ADD CONSTRAINT toolrail_entries_pkey PRIMARY KEY (space, key);
CREATE INDEX toolrail_unsettled ON toolrail_entries USING btree (space) WHERE (unsettled IS NOT NULL);
CREATE INDEX toolrail_written ON toolrail_conversations USING btree (written_at);
