select * from {{ ref('judged') }} where not is_valid
