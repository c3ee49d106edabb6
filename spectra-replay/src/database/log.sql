-- A log of every row that is written, and the means to take those writes back.
-- The tables stay real ones, so their constraints and triggers work as ever.
CREATE SCHEMA _spectra;

-- A row's text can be read back exactly. Its JSON is what a report shows.
CREATE UNLOGGED TABLE _spectra.log (
    id bigserial,
    relation oid NOT NULL,
    old_text text,
    old_json text,
    new_text text,
    new_json text,
    new_place tid
);

-- The settings make a row's text the same in every session.
CREATE FUNCTION _spectra.note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET extra_float_digits = 3 SET DateStyle = 'ISO, MDY'
SET IntervalStyle = postgres SET bytea_output = hex SET TimeZone FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO _spectra.log (relation, new_text, new_json, new_place)
        VALUES (TG_RELID, NEW::text, to_json(NEW), NEW.ctid);
    ELSIF TG_OP = 'UPDATE' THEN
        INSERT INTO _spectra.log (relation, old_text, old_json, new_text, new_json, new_place)
        VALUES (TG_RELID, OLD::text, to_json(OLD), NEW::text, to_json(NEW), NEW.ctid);
    ELSIF TG_OP = 'DELETE' THEN
        INSERT INTO _spectra.log (relation, old_text, old_json)
        VALUES (TG_RELID, OLD::text, to_json(OLD));
    ELSE
        EXECUTE format(
            'INSERT INTO _spectra.log (relation, old_text, old_json)
             SELECT %s, ROW(t.*)::text, to_json(t.*) FROM ONLY %s t',
            TG_RELID, TG_RELID::regclass);
    END IF;
    RETURN NULL;
END $$;

-- The tables that hold rows. Those of an extension may belong to another role.
CREATE VIEW _spectra.tables AS
SELECT oid AS relation FROM pg_class
WHERE oid >= 16384 AND relkind = 'r' AND relpersistence <> 't'
  AND relnamespace <> '_spectra'::regnamespace AND pg_has_role(relowner, 'USAGE');

-- Starts to log the tables that are not logged yet.
CREATE FUNCTION _spectra.attach() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    target regclass;
BEGIN
    FOR target IN
        SELECT relation FROM _spectra.tables
        EXCEPT SELECT tgrelid FROM pg_trigger WHERE tgname = '_spectra_row'
    LOOP
        EXECUTE format(
            'CREATE TRIGGER _spectra_row AFTER INSERT OR UPDATE OR DELETE ON %1$s
                 FOR EACH ROW EXECUTE FUNCTION _spectra.note();
             CREATE TRIGGER _spectra_truncate BEFORE TRUNCATE ON %1$s
                 EXECUTE FUNCTION _spectra.note();
             ALTER TABLE %1$s ENABLE ALWAYS TRIGGER _spectra_row,
                 ENABLE ALWAYS TRIGGER _spectra_truncate',
            target);
    END LOOP;
END $$;

-- Changes whenever a definition does. TRUNCATE rewrites a row of pg_class, so that goes by content.
CREATE VIEW _spectra.definitions AS
SELECT md5(string_agg(part, ',' ORDER BY part)) AS hash FROM (
    SELECT concat(oid, relname, relnamespace, relowner, relrowsecurity, relforcerowsecurity, relacl)
        FROM pg_class WHERE oid >= 16384
    UNION ALL SELECT concat(oid, nspname, nspacl) FROM pg_namespace WHERE nspname !~ '^pg_'
    UNION ALL SELECT concat(attrelid, attnum, xmin) FROM pg_attribute WHERE attrelid >= 16384
    UNION ALL SELECT concat(inhrelid, xmin) FROM pg_inherits
    UNION ALL SELECT concat(seqrelid, xmin) FROM pg_sequence
    UNION ALL SELECT concat(oid, xmin) FROM pg_attrdef
    UNION ALL SELECT concat(oid, xmin) FROM pg_constraint WHERE oid >= 16384
    UNION ALL SELECT concat(oid, xmin) FROM pg_enum
    UNION ALL SELECT concat(oid, xmin) FROM pg_extension
    UNION ALL SELECT concat(oid, xmin) FROM pg_policy
    UNION ALL SELECT concat(oid, xmin) FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT concat(oid, xmin) FROM pg_rewrite WHERE oid >= 16384
    UNION ALL SELECT concat(oid, xmin) FROM pg_trigger
    UNION ALL SELECT concat(oid, xmin) FROM pg_type WHERE oid >= 16384
) parts (part);

-- Takes back every logged write, or raises why it cannot.
CREATE FUNCTION _spectra.undo(definitions text) RETURNS void LANGUAGE plpgsql
SET DateStyle = 'ISO, MDY' SET IntervalStyle = postgres SET jit = off AS $$
DECLARE
    target regclass;
    stored text;
BEGIN
    IF definitions <> (SELECT hash FROM _spectra.definitions) THEN
        RAISE 'a version changes the schema';
    ELSIF EXISTS (SELECT FROM pg_class WHERE relkind = 'm')
        OR EXISTS (SELECT FROM pg_largeobject_metadata) THEN
        RAISE 'it has materialized views or large objects, whose writes are not logged or compared';
    ELSIF EXISTS (SELECT FROM pg_trigger WHERE tgenabled IN ('A', 'R') AND tgname !~ '^_spectra_')
        OR EXISTS (SELECT FROM pg_rewrite WHERE ev_enabled IN ('A', 'R')) THEN
        RAISE 'it has triggers or rules that fire on a replica';
    END IF;
    -- Foreign-key actions and the user's triggers have had their effect, which is in the log.
    SET LOCAL session_replication_role = replica;

    FOR target IN SELECT DISTINCT relation FROM _spectra.log LOOP
        -- A place finds a row without a key. This is logged too, so the log then says what is missing.
        EXECUTE format('DELETE FROM ONLY %s WHERE ctid = ANY ($1)', target) USING ARRAY(
            SELECT new_place FROM _spectra.log WHERE relation = target AND new_place IS NOT NULL);
        IF EXISTS (
            SELECT new_text FROM _spectra.log WHERE relation = target AND new_text IS NOT NULL
            EXCEPT ALL SELECT old_text FROM _spectra.log WHERE relation = target
        ) THEN
            RAISE 'the rows of % were moved', target;
        END IF;
        SELECT string_agg(quote_ident(attname), ', ') INTO stored FROM pg_attribute
        WHERE attrelid = target AND attnum > 0 AND NOT attisdropped AND attgenerated = '';
        EXECUTE format(
            'INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE
             SELECT %2$s FROM unnest(ARRAY(
                 SELECT old_text::%3$s FROM (
                     SELECT old_text FROM _spectra.log WHERE relation = $1 AND old_text IS NOT NULL
                     EXCEPT ALL SELECT new_text FROM _spectra.log WHERE relation = $1
                 ) missing))',
            target, stored, (SELECT reltype::regtype FROM pg_class WHERE oid = target)) USING target::oid;
    END LOOP;
    TRUNCATE _spectra.log;
END $$;

SELECT _spectra.attach();
-- Otherwise autovacuum would change the plans, and so the order of rows, between two schedules.
ANALYZE;
