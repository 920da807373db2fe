-- What may be wrong with a live delivery's rows until it is loaded again, which a block can put off.
alter table medallion.deliveries
    add suspect boolean not null default false,  -- they may have been lost or changed
    add unfilled text[] not null default '{}';   -- the columns that were added or retyped since
