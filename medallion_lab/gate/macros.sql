-- DuckDB's casts round, and accept much that is not a number or a date. Each macro here first
-- proves by the text's form that the cast is exact, and gives NULL otherwise.

-- 1.5e3 as 1500.000…: the point is moved in the text, so that no digit passes through a double.
create macro move_point(digits, place) as left(digits, place) || '.' || substr(digits, place + 1);
create macro without_exponent(t) as
    case when regexp_full_match(t, '[+-]?(\d+\.?\d*|\.\d+)[eE][+-]?\d{1,2}') then
        regexp_extract(t, '^-') || move_point(
            repeat('0', 100) || regexp_replace(t, '[eE].*|[+.-]', '', 'g') || repeat('0', 100),
            100 + length(regexp_extract(t, '\d*\.|\d+').rtrim('.')) + regexp_extract(t, '[+-]?\d+$')::int)
    end;

-- The accountants' negatives: −5, 5- and (5).
create macro signed(t) as
    case when regexp_matches(t, '^[−(]|-$') then regexp_replace(t, '^(?:−(.+)|(.+)-|\((.+)\))$', '-\1\2\3') else t end;

-- A number with a decimal point or a decimal comma, and any grouping that goes with it, in plain spelling.
create macro from_point(t) as
    case when regexp_full_match(signed(t),
        '[+-]?(\d*|[1-9]\d{0,2}([,\pZ''’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?([eE][+-]?\d+)?')
    then regexp_replace(signed(t), '[,\pZ''’]', '', 'g') end;
create macro from_comma(t) as
    case
        when regexp_full_match(t, '[+-]?\d+(,\d+)?') then replace(t, ',', '.')
        when regexp_full_match(signed(t), '[+-]?(\d*|[1-9]\d{0,2}([.\pZ''’]\d{3})+)(,\d*)?([eE][+-]?\d+)?')
        then replace(regexp_replace(signed(t), '[.\pZ''’]', '', 'g'), ',', '.')
    end;
-- A reader writes a typed number plainly, and never so that it could be a group of thousands: 1.234 is 1.2340.
create macro from_comma_or_native(t) as
    coalesce(from_comma(t), case when regexp_full_match(t, '-?\d+\.\d+([eE][+-]?\d+)?') then t end);

create macro exact_float(t) as
    case when regexp_full_match(t, '[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?') and isfinite(try_cast(t as double))
    then try_cast(t as double) end;

-- ISO 8601 without an offset, and with one. PostgreSQL keeps microseconds, so finer digits must be zero.
create macro iso_local(t) as
    case when regexp_full_match(t, '\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):\d\d(:\d\d(\.\d{1,6}0*)?)?)?')
        and not starts_with(t, '0000')
    then try_cast(t as timestamp) end;
create macro iso_zoned(t) as
    case when regexp_full_match(t,
            '\d{4}-\d\d-\d\d[ T]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6}0*)?(Z|[+-](0\d|1[0-4])(:?[0-5]\d)?)')
        and not starts_with(t, '0000')
    then try_cast(t as timestamptz) end;
-- The same without seconds, with a space before the offset, or with the offset's name.
create macro iso_instant(t) as
    coalesce(iso_zoned(t), iso_zoned(
        regexp_replace(t, ' ?(Z|UTC|GMT)$', '+00').regexp_replace(' ([+-])', '\1')
            .regexp_replace('^(.{16})([+-])', '\1:00\2')));
create macro iso_midnight(t) as
    case when regexp_full_match(t, '.{10}[ T]00:00(:00(\.0+)?)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)')
    then iso_local(left(t, 10)) end;

-- strptime reads "26" as the year 26, and takes the words "epoch" and "infinity".
create macro spelt_time(t, formats) as
    case when regexp_matches(t, '\d') and try_strptime(t, formats) >= '1000-01-01' then try_strptime(t, formats) end;

create macro whole_day(ts) as case when ts::time = '00:00' then ts::date end;

-- A local time that the clocks skipped, or showed twice, names no one instant. Clocks change at night.
create macro in_zone(ts, zone) as
    case
        when hour(ts) between 5 and 20 then timezone(zone, ts)
        when timezone(zone, timezone(zone, ts)) = ts
            and len(list_filter([-120, -60, -30, 30, 60, 120],
                lambda m: timezone(zone, timezone(zone, ts) + to_minutes(m)) = ts)) = 0
        then timezone(zone, ts)
    end;
