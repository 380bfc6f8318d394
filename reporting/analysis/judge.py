from reporting.present.judge import judge as judge  # TEMPORARY
