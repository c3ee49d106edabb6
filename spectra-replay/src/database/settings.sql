-- Gives $database the settings that this session has from its own database.
DO $$
DECLARE
    setting text;
BEGIN
    FOR setting IN
        SELECT DISTINCT split_part(unnest(setconfig), '=', 1) FROM pg_db_role_setting
        WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = current_user))
    LOOP
        BEGIN
            EXECUTE format('ALTER DATABASE $database SET %s FROM CURRENT', setting);
        EXCEPTION WHEN insufficient_privilege THEN
            NULL; -- Such settings are the server's business, as logging is.
        END;
    END LOOP;
    ALTER DATABASE $database SET synchronous_commit = off;
END $$;
